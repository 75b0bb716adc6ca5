#include "probe/jobs/launchers.h"

#include "model/commands/command.h"

const Launcher launchers[] = {
    {"torchrun", "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RUN_ID", "RANK", "LOCAL_RANK", "WORLD_SIZE",
     .local_size = "LOCAL_WORLD_SIZE",
     .starters = {"torchrun", "torch.distributed.run", "torch.distributed.launch", "pt_elastic"}},
    {"deepspeed", NULL, NULL, "RANK", "LOCAL_RANK", "WORLD_SIZE", .local_size = "LOCAL_SIZE",
     .starters = {"deepspeed.launcher.launch", "deepspeed"}},
    {"openmpi", "OMPI_COMM_WORLD_RANK", "PMIX_NAMESPACE", "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE",
     .local_size = "OMPI_COMM_WORLD_LOCAL_SIZE",
     .starters = {"orted", "orterun", "prted", "prterun", "mpirun.openmpi"}},
    {"mvapich", "MV2_COMM_WORLD_RANK", NULL, "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
     "MV2_COMM_WORLD_SIZE", .local_size = "MV2_COMM_WORLD_LOCAL_SIZE", .starters = {"mpispawn"}},
    {"pals", "PALS_RANKID", "PALS_APID", "PALS_RANKID", "PALS_LOCAL_RANKID", "PMI_SIZE",
     .local_size = "PALS_LOCAL_SIZE", .starters = {"palsd"}},
    /* Intel MPI is built on MPICH and starts its ranks the same way. */
    {"mpich", "MPI_LOCALRANKID", NULL, "PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE",
     .local_size = "MPI_LOCALNRANKS", .starters = {"hydra_pmi_proxy", "pmi_proxy"}},
    {"pmix", "PMIX_RANK", "PMIX_NAMESPACE", .rank = "PMIX_RANK"},
    {"slurm", "SLURM_PROCID", "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_LOCALID",
     "SLURM_STEP_NUM_TASKS", .size_otherwise = "SLURM_NTASKS"},
    /* torch.distributed started by hand, by an operator or by a library. */
    {"torch", "WORLD_SIZE", "MASTER_PORT", "RANK", "LOCAL_RANK", .size = "WORLD_SIZE",
     .local_size = "LOCAL_WORLD_SIZE"},
    /* Lightning's script is local rank 0, and starts itself again for each of the others. */
    {"lightning", "NODE_RANK", "MASTER_PORT", "LOCAL_RANK", "LOCAL_RANK", "WORLD_SIZE",
     .node_rank = "NODE_RANK"},
    /* Ranks of an MPI whose own marks are missing or unreadable. */
    {"mpi", "PMI_RANK", NULL, "PMI_RANK", NULL, "PMI_SIZE", .starters = {"mpirun", "mpiexec"}},
};
const size_t launcher_count = COUNT_OF(launchers);

const Launcher *launcher_started_by(const char *name, const char *command)
{
    Span program = command_program(&command);
    TABLE_EACH (launcher, launchers)
        TABLE_EACH (starter, launcher->starters)
            if (*starter && (span_is(program, *starter) || text_equal(name, *starter)))
                return launcher;
    return NULL;
}
