"""The parts of a snapshot. `make records` writes this file from the metric table."""

from __future__ import annotations

from ._record import Record


class Host(Record):
    """The machine."""

    name: str | None = None
    """The host's name."""
    state: str | None = None
    """ok; stale while it or its driver does not answer; or down."""
    error: str | None = None
    """Why the host is not ok."""
    driver_version: str | None = None
    """The version of the first GPU's driver, or of the kernel that has it."""
    driver_library: str | None = None
    """Path of the NVML library in use."""
    cuda_version: str | None = None
    """The newest CUDA version that the driver runs."""
    pid_notice: str | None = None
    """What a container hides of the processes, and the cure."""
    unresolved_count: int | None = None
    """GPU processes that could not be named, whatever the filters keep."""
    monitor_pid: int | None = None
    """warptop's own pid, numbered as the processes are."""
    cpu_count: int | None = None
    """Logical CPUs online."""
    cpu_percent: float | None = None
    """Busy share of all CPUs."""
    load_1m: float | None = None
    """Load average over 1 minute."""
    load_5m: float | None = None
    """Load average over 5 minutes."""
    load_15m: float | None = None
    """Load average over 15 minutes."""
    memory_used_bytes: int | None = None
    """RAM that is not available to new programs."""
    memory_total_bytes: int | None = None
    """All usable RAM."""
    swap_used_bytes: int | None = None
    """Swap in use."""
    swap_total_bytes: int | None = None
    """All swap."""
    disk_read_bytes_per_second: int | None = None
    """Reads from physical disks."""
    disk_write_bytes_per_second: int | None = None
    """Writes to physical disks."""
    disk_used_bytes: int | None = None
    """Space in use on the root file system."""
    disk_free_bytes: int | None = None
    """Space on the root file system that users may fill."""
    disk_total_bytes: int | None = None
    """Size of the root file system."""
    network_rx_bytes_per_second: int | None = None
    """Received, without loopback, bridges and RDMA."""
    network_tx_bytes_per_second: int | None = None
    """Sent, without loopback, bridges and RDMA."""
    holders_hidden_count: int | None = None
    """Processes whose open files could not be read without more privilege."""
    driver_notice: str | None = None
    """Why one vendor's GPUs are missing, while another's are shown."""
    unknown: dict[str, str]
    """Why keys are None: unsupported, denied or stale."""
    _headline = ("name", "state", "driver_version")


class MigInstance(Record):
    """One instance of a GPU that is split."""

    gpu: int | None = None
    """Index of the GPU that it is part of."""
    index: int | None = None
    """Its slot on that GPU."""
    uuid: str | None = None
    """Its identity, and a MIG instance's name in CUDA_VISIBLE_DEVICES."""
    profile: str | None = None
    """Its size, such as 1g.10gb, or an AMD GPU's modes, such as CPX.NPS4."""
    gpu_instance: int | None = None
    """GPU instance; those with the same number share their memory."""
    compute_instance: int | None = None
    """Compute instance within the GPU instance."""
    processes_state: str | None = None
    """ok; partial when others' processes may be missing; or unavailable when the driver gives no
    list."""
    memory_used_bytes: int | None = None
    """Memory allocated in its GPU instance."""
    memory_free_bytes: int | None = None
    """Memory that can still be allocated there."""
    memory_total_bytes: int | None = None
    """All memory of its GPU instance."""
    sm_activity_percent: float | None = None
    """Share of its GPU instance's SMs that had work (Hopper and later)."""
    sm_count: int | None = None
    """Its streaming multiprocessors."""
    copy_engine_count: int | None = None
    """Copy engines of its GPU instance."""
    encoder_count: int | None = None
    """Video encoders of its GPU instance."""
    decoder_count: int | None = None
    """Video decoders of its GPU instance."""
    optical_flow_count: int | None = None
    """Optical flow accelerators of its GPU instance."""
    jpeg_count: int | None = None
    """JPEG decoders of its GPU instance."""
    bar1_used_bytes: int | None = None
    """Memory of its GPU instance that is mapped for the CPU or other devices."""
    bar1_total_bytes: int | None = None
    """Its GPU instance's part of the BAR1 window."""
    ecc_uncorrected_count: int | None = None
    """Uncorrected errors in its SRAM since the driver loaded."""
    rocm_index: int | None = None
    """An AMD partition's number in ROCR_VISIBLE_DEVICES."""
    memory_reserved_bytes: int | None = None
    """Memory of its GPU instance that the driver keeps for itself."""
    unknown: dict[str, str]
    """Why keys are None: unsupported, denied or stale."""
    _headline = ("gpu", "index", "profile")


class Gpu(Record):
    """One GPU."""

    index: int | None = None
    """Its index: nvidia-smi's for NVIDIA's GPUs, which AMD's and then Intel's follow."""
    uuid: str | None = None
    """The identity that survives reboots and renumbering."""
    name: str | None = None
    """The product's name."""
    pci_bus_id: str | None = None
    """PCI address."""
    minor_number: int | None = None
    """The N of /dev/nvidiaN or /dev/dri/renderDN, which may differ from the index."""
    state: str | None = None
    """ok; stale while it does not answer; lost; denied; or asleep."""
    processes_state: str | None = None
    """ok; partial when others' processes may be missing; or unavailable when the driver gives no
    list."""
    compute_process_count: int | None = None
    """Compute processes on it, whatever the filters keep."""
    util_percent: float | None = None
    """Share of time in which any kernel ran, however small."""
    memory_bus_percent: float | None = None
    """Share of time in which memory was read or written."""
    memory_used_bytes: int | None = None
    """Memory allocated; before driver 510 it includes reserved memory."""
    memory_free_bytes: int | None = None
    """Memory that can still be allocated."""
    memory_reserved_bytes: int | None = None
    """Memory that the driver and firmware keep."""
    memory_total_bytes: int | None = None
    """All memory."""
    memory_unattributed_bytes: int | None = None
    """Memory in use that no listed process explains."""
    unified_memory: bool | None = None
    """Whether the GPU uses the host's RAM, whose figures it then shows."""
    mig_enabled: bool | None = None
    """Whether the GPU is split into MIG instances, or into AMD's partitions."""
    power_watts: float | None = None
    """Power drawn by the board."""
    power_limit_watts: float | None = None
    """The power limit in force."""
    temperature_celsius: int | None = None
    """Temperature of the chip."""
    slowdown_temperature_celsius: int | None = None
    """Temperature at which the hardware slows down."""
    sm_clock_mhz: int | None = None
    """Clock of the streaming multiprocessors (SMs)."""
    sm_clock_max_mhz: int | None = None
    """Highest SM clock."""
    throttle_reasons: list[str] | None = None
    """What holds the clocks down."""
    pcie_generation: int | None = None
    """PCIe generation now; it drops at idle to save power."""
    pcie_generation_max: int | None = None
    """Highest PCIe generation of this GPU in this machine."""
    pcie_width: int | None = None
    """PCIe lanes now."""
    pcie_width_max: int | None = None
    """Most PCIe lanes of this GPU in this machine."""
    ecc_corrected_count: int | None = None
    """Corrected memory errors since the driver loaded."""
    ecc_uncorrected_count: int | None = None
    """Uncorrected memory errors since the driver loaded."""
    ecc_corrected_lifetime_count: int | None = None
    """Corrected memory errors in the GPU's life."""
    ecc_uncorrected_lifetime_count: int | None = None
    """Uncorrected memory errors in the GPU's life."""
    pcie_replay_count: int | None = None
    """PCIe packets that had to be sent again."""
    xid_count: int | None = None
    """Xid events since warptop began to watch."""
    xid_last_code: int | None = None
    """Number of the latest Xid event."""
    xid_last_time: str | None = None
    """When the latest Xid event was seen."""
    fan_percent: float | None = None
    """Intended fan speed."""
    performance_state: int | None = None
    """P-state, from 0 (fastest) to 15."""
    energy_joules: float | None = None
    """Energy used since the driver loaded."""
    memory_temperature_celsius: int | None = None
    """Temperature of the memory."""
    graphics_clock_mhz: int | None = None
    """Graphics clock."""
    memory_clock_mhz: int | None = None
    """Memory clock."""
    memory_clock_max_mhz: int | None = None
    """Highest memory clock."""
    video_clock_mhz: int | None = None
    """Encoder and decoder clock."""
    bar1_used_bytes: int | None = None
    """Memory mapped for the CPU or other devices."""
    bar1_total_bytes: int | None = None
    """Size of the BAR1 window."""
    encoder_percent: float | None = None
    """Use of the video encoders."""
    decoder_percent: float | None = None
    """Use of the video decoders."""
    persistence_mode: bool | None = None
    """Whether the driver stays attached without clients."""
    compute_mode: str | None = None
    """Who may compute: default, exclusive_thread, prohibited or exclusive_process."""
    graphics_activity_percent: float | None = None
    """Share of time in which any graphics or compute work ran (Hopper and later)."""
    sm_activity_percent: float | None = None
    """Share of SMs that had work (Hopper and later)."""
    sm_occupancy_percent: float | None = None
    """Resident warps against the most that fit (Hopper and later)."""
    tensor_activity_percent: float | None = None
    """Share of time in which tensor cores worked (Hopper and later)."""
    dram_activity_percent: float | None = None
    """Memory bandwidth used against its peak (Hopper and later)."""
    nvlink_rx_bytes_per_second: int | None = None
    """Data received over all NVLinks."""
    nvlink_tx_bytes_per_second: int | None = None
    """Data sent over all NVLinks."""
    pcie_rx_bytes_per_second: int | None = None
    """PCIe traffic to the GPU, sampled for 20 ms."""
    pcie_tx_bytes_per_second: int | None = None
    """PCIe traffic from the GPU, sampled for 20 ms."""
    serial: str | None = None
    """The number printed on the board."""
    vbios_version: str | None = None
    """Version of the board's BIOS."""
    pci_device_id: int | None = None
    """PCI device id in the upper 16 bits, and vendor id in the lower."""
    pci_subsystem_id: int | None = None
    """PCI subsystem id and its vendor's, in the same way."""
    pci_class: int | None = None
    """PCI base class."""
    pci_subclass: int | None = None
    """PCI subclass."""
    pcie_generation_gpu_max: int | None = None
    """Highest PCIe generation of this GPU in any machine."""
    compute_capability: float | None = None
    """CUDA compute capability, such as 8.9."""
    throttle_reasons_supported: list[str] | None = None
    """The throttle reasons that it can report."""
    power_limit_requested_watts: float | None = None
    """The power limit that software asked for."""
    power_limit_min_watts: float | None = None
    """Lowest power limit that can be set."""
    power_limit_max_watts: float | None = None
    """Highest power limit that can be set."""
    shutdown_temperature_celsius: int | None = None
    """Temperature at which the hardware shuts down."""
    temperature_max_celsius: int | None = None
    """Temperature at which the driver lowers the clocks."""
    memory_temperature_max_celsius: int | None = None
    """Memory temperature at which the driver lowers the clocks."""
    target_temperature_celsius: int | None = None
    """Temperature that the GPU tries to stay under."""
    shutdown_margin_celsius: int | None = None
    """Temperature margin at which the hardware shuts down."""
    slowdown_margin_celsius: int | None = None
    """Temperature margin at which the hardware slows down."""
    operating_margin_celsius: int | None = None
    """Temperature margin at which the driver lowers the clocks."""
    memory_operating_margin_celsius: int | None = None
    """The memory's margin at which the driver lowers the clocks."""
    graphics_clock_max_mhz: int | None = None
    """Highest graphics clock."""
    video_clock_max_mhz: int | None = None
    """Highest encoder and decoder clock."""
    boost_clock_max_mhz: int | None = None
    """Highest graphics clock that the board's maker allows."""
    application_clock_mhz: int | None = None
    """Graphics clock set for applications."""
    application_clock_default_mhz: int | None = None
    """That clock after the driver loads."""
    application_memory_clock_mhz: int | None = None
    """Memory clock set for applications."""
    application_memory_clock_default_mhz: int | None = None
    """That clock after the driver loads."""
    display_attached: bool | None = None
    """Whether a monitor is plugged in."""
    display_active: bool | None = None
    """Whether a display is set up on it, with or without a monitor."""
    ecc_enabled: bool | None = None
    """Whether memory errors are corrected."""
    ecc_enabled_pending: bool | None = None
    """Whether they will be after a reboot."""
    mig_enabled_pending: bool | None = None
    """Whether MIG will be on after a reset; unsupported on a GPU without MIG."""
    power_management: bool | None = None
    """Whether the power limit is enforced."""
    accounting_enabled: bool | None = None
    """Whether the driver keeps statistics of finished processes."""
    accounting_capacity: int | None = None
    """How many processes it keeps them for."""
    jpeg_percent: float | None = None
    """Use of the JPEG decoders."""
    optical_flow_percent: float | None = None
    """Use of the optical flow accelerator."""
    encoder_session_count: int | None = None
    """Video streams being encoded."""
    encoder_frames_per_second: int | None = None
    """Their mean frame rate."""
    encoder_latency_microseconds: int | None = None
    """Their mean latency."""
    power_average_watts: float | None = None
    """Power drawn by the board over the last second."""
    power_instant_watts: float | None = None
    """Power drawn by the board at this instant."""
    memory_power_watts: float | None = None
    """Power drawn by the memory over the last second."""
    temperature_margin_celsius: int | None = None
    """Degrees left until the chip's highest operating temperature."""
    protected_memory_used_bytes: int | None = None
    """Confidential computing's protected memory in use."""
    protected_memory_total_bytes: int | None = None
    """All protected memory."""
    power_capped_percent: float | None = None
    """Share of time in which the power limit held the clocks down."""
    heat_capped_percent: float | None = None
    """Share of time in which heat held the clocks down."""
    power_cap_seconds: float | None = None
    """Time spent with the throttle reason power_cap."""
    sync_boost_seconds: float | None = None
    """Time spent with the throttle reason sync_boost."""
    sw_thermal_seconds: float | None = None
    """Time spent with the throttle reason sw_thermal."""
    hw_thermal_seconds: float | None = None
    """Time spent with the throttle reason hw_thermal."""
    power_brake_seconds: float | None = None
    """Time spent with the throttle reason power_brake."""
    util_samples: str | None = None
    """The driver's recent samples of util_percent: seconds, count, highest, lowest, mean."""
    memory_bus_samples: str | None = None
    """The same five figures for memory_bus_percent."""
    encoder_samples: str | None = None
    """The same five figures for encoder_percent."""
    decoder_samples: str | None = None
    """The same five figures for decoder_percent."""
    power_samples: str | None = None
    """The same five figures for power_watts."""
    sm_clock_samples: str | None = None
    """The same five figures for sm_clock_mhz."""
    memory_clock_samples: str | None = None
    """The same five figures for memory_clock_mhz."""
    remapped_rows_corrected_count: int | None = None
    """Memory rows replaced after corrected errors."""
    remapped_rows_uncorrected_count: int | None = None
    """Memory rows replaced after uncorrected errors."""
    row_remap_pending: bool | None = None
    """Whether a memory row waits for a reset to be replaced."""
    row_remap_failed: bool | None = None
    """Whether a bad memory row could not be replaced."""
    power_limit_default_watts: float | None = None
    """The power limit after the driver loads."""
    page_retirement_pending: bool | None = None
    """Whether a bad memory page stays in use until the next reset (before Ampere)."""
    repair_pending: bool | None = None
    """Whether a memory channel or a group of SMs waits for a reset to be replaced."""
    memory_unrepairable: bool | None = None
    """Whether the driver has found memory that it cannot repair."""
    sram_threshold_exceeded: bool | None = None
    """Whether its SRAM has had more uncorrected errors than NVIDIA allows."""
    recovery_action: str | None = None
    """What the driver says must be done before it is used again."""
    reported_fault: str | None = None
    """What the driver gave as its reason for refusing a reading."""
    xid_gravest_code: int | None = None
    """Number of the gravest recent Xid event, which lesser ones often follow."""
    xid_gravest_time: str | None = None
    """When that Xid was last seen."""
    health: str | None = None
    """ok; degraded with a warning about the GPU itself; faulty with a critical finding."""
    vendor: str | None = None
    """nvidia, amd or intel."""
    driver: str | None = None
    """Its kernel driver: nvidia, amdgpu, radeon, i915 or xe."""
    util_source: str | None = None
    """driver; fdinfo for the sum over its processes; or time_awake, which reads high under a light
    load."""
    rocm_index: int | None = None
    """An AMD GPU's number in ROCR_VISIBLE_DEVICES; if it is split, its first partition's."""
    tile_count: int | None = None
    """An Intel GPU's tiles, which ZE_AFFINITY_MASK counts."""
    ras_corrected_count: int | None = None
    """An AMD GPU's corrected errors outside its memory since the driver loaded."""
    ras_uncorrected_count: int | None = None
    """Its uncorrected errors outside its memory since the driver loaded."""
    brand: str | None = None
    """Its product line, such as GeForce."""
    architecture: str | None = None
    """Its generation, such as Hopper."""
    board_part_number: str | None = None
    """The part number of its board."""
    gsp_version: str | None = None
    """Version of the firmware of its system processor, where the driver uses that."""
    virtualization: str | None = None
    """None, Pass-Through, or its role in a vGPU."""
    fabric_state: str | None = None
    """How far its registration with the NVLink fabric has come."""
    fabric_status: str | None = None
    """The result of that registration."""
    capture_session_count: int | None = None
    """Sessions that capture its frame buffer."""
    capture_frames_per_second: int | None = None
    """Their mean frame rate."""
    capture_latency_microseconds: int | None = None
    """Their mean latency."""
    module_power_average_watts: float | None = None
    """Power drawn by a superchip with its CPU over the last second."""
    module_power_instant_watts: float | None = None
    """The same at this instant."""
    dram_corrected_count: int | None = None
    """Corrected errors in its main memory since the driver loaded."""
    dram_corrected_lifetime_count: int | None = None
    """The same over its life."""
    dram_uncorrected_count: int | None = None
    """Uncorrected errors in its main memory since the driver loaded."""
    dram_uncorrected_lifetime_count: int | None = None
    """The same over its life."""
    sram_corrected_count: int | None = None
    """Corrected errors in its caches and registers since the driver loaded."""
    sram_corrected_lifetime_count: int | None = None
    """The same over its life."""
    sram_uncorrected_count: int | None = None
    """Uncorrected errors in its caches and registers since the driver loaded."""
    sram_uncorrected_lifetime_count: int | None = None
    """The same over its life."""
    sram_parity_count: int | None = None
    """The part of sram_uncorrected_count that a parity check found."""
    sram_parity_lifetime_count: int | None = None
    """The same over its life."""
    sram_secded_count: int | None = None
    """The part of sram_uncorrected_count that a SEC-DED code found."""
    sram_secded_lifetime_count: int | None = None
    """The same over its life."""
    retired_pages_corrected_count: int | None = None
    """Memory pages retired after corrected errors (before Ampere)."""
    retired_pages_uncorrected_count: int | None = None
    """Memory pages retired after uncorrected errors."""
    channel_repair_pending: bool | None = None
    """Whether repair_pending is about a memory channel."""
    tpc_repair_pending: bool | None = None
    """Whether it is about a group of SMs."""
    banks_spare_max_count: int | None = None
    """Memory banks with all of their spare rows left."""
    banks_spare_high_count: int | None = None
    """Memory banks with most of their spare rows left."""
    banks_spare_partial_count: int | None = None
    """Memory banks with some of their spare rows left."""
    banks_spare_low_count: int | None = None
    """Memory banks with one of their spare rows left."""
    banks_spare_none_count: int | None = None
    """Memory banks with none of their spare rows left."""
    host: str | None = None
    """Its host, where there are several."""
    host_index: int | None = None
    """Its index on its own host, where there are several."""
    unknown: dict[str, str]
    """Why keys are None: unsupported, denied or stale."""
    mig: list[MigInstance]
    _lists = {"mig": MigInstance}
    _headline = ("index", "name", "state", "util_percent", "memory_used_bytes")


class Process(Record):
    """One process on one GPU."""

    gpu: int | None = None
    """Index of the GPU that this row is about."""
    gpu_uuid: str | None = None
    """That GPU's UUID."""
    mig_uuid: str | None = None
    """UUID of the MIG instance that it runs on."""
    pid: int | None = None
    """Process id; the driver's own number where it is not resolved."""
    ppid: int | None = None
    """Parent's process id."""
    start_time: str | None = None
    """When it started."""
    start_ticks: int | None = None
    """When it started, in clock ticks after boot; unmoved by clock changes."""
    type: str | None = None
    """C compute, G graphics, C+G both, M MPS client, H holds a device open."""
    resolved: bool | None = None
    """Whether the driver's pid was matched to a process here."""
    unresolved_reason: str | None = None
    """Why it was not, and the cure."""
    user: str | None = None
    """Owner's name, or the uid where it has none."""
    uid: int | None = None
    """Owner's effective user id."""
    name: str | None = None
    """The kernel's short name (comm)."""
    command: str | None = None
    """Command line; tables shorten it."""
    gpu_memory_bytes: int | None = None
    """Memory that it holds on this GPU."""
    sm_percent: float | None = None
    """Share of time in which its kernels ran on this GPU."""
    sm_source: str | None = None
    """driver; fdinfo; or device when it is alone there and the GPU's figure is its own."""
    memory_bus_percent: float | None = None
    """Share of time in which it read or wrote GPU memory."""
    encoder_percent: float | None = None
    """Its use of the video encoders."""
    decoder_percent: float | None = None
    """Its use of the video decoders."""
    cpu_percent: float | None = None
    """CPU use since the last sample; 100 is one core."""
    cpu_seconds: float | None = None
    """CPU time used since it started."""
    rss_bytes: int | None = None
    """Resident host memory."""
    rss_percent: float | None = None
    """Resident memory as a share of all RAM."""
    run_seconds: float | None = None
    """Time since it started."""
    job_id: str | None = None
    """The job that it belongs to, such as slurm:8812."""
    job_step: str | None = None
    """The launch within the job that its rank counts in."""
    cluster_job_id: str | None = None
    """Its job's id among several hosts, where job_id may hold on this one alone."""
    cluster_step: str | None = None
    """What its launch is called on every host that it runs on."""
    launcher: str | None = None
    """What started it; the innermost where launchers nest."""
    rank: int | None = None
    """Its rank, or that of the ancestor that it folds into."""
    local_rank: int | None = None
    """Its rank among those on this host."""
    world_size: int | None = None
    """Ranks in the launch, on all hosts."""
    task: str | None = None
    """The Ray task or trial, Dask worker or notebook that it runs."""
    trial_id: str | None = None
    """The Ray Tune trial that it runs."""
    container_id: str | None = None
    """Its container's id; tables show its name, or else the first 12 digits."""
    container_runtime: str | None = None
    """docker, podman, containerd, cri-o or kubernetes."""
    pod_uid: str | None = None
    """Its Kubernetes pod's UID."""
    visible_devices: str | None = None
    """CUDA_VISIBLE_DEVICES as it was when the process started."""
    scheduler_job_id: str | None = None
    """Its job as the scheduler's own tools print it, such as 8812_3 in an array."""
    scheduler_step: str | None = None
    """Its Slurm step, such as 0 or batch."""
    arguments: str | None = None
    """Command line, with a backslash before each blank or backslash within an argument."""
    host: str | None = None
    """Its host, where there are several."""
    state: str | None = None
    """Its main thread is running, sleeping, blocked (as on a disk), stopped or a zombie."""
    local_world_size: int | None = None
    """Ranks in the launch on this host."""
    waits_for: str | None = None
    """What its main thread sleeps on."""
    cpu_wait_percent: float | None = None
    """Share of time in which its main thread could have run, but had no CPU."""
    cpu_quota: float | None = None
    """CPUs' worth of time that its cgroup may use."""
    cpu_throttled_percent: float | None = None
    """Share of that quota's periods in which it ran out."""
    allowed_cpu_count: int | None = None
    """CPUs that its main thread may run on."""
    bound_cpus: str | None = None
    """Which those are, unless they are all."""
    io_read_bytes_per_second: int | None = None
    """What it and its children read from files and pipes."""
    io_write_bytes_per_second: int | None = None
    """What they write to them."""
    child_count: int | None = None
    """Its descendants, without those on a GPU and theirs."""
    children_cpu_percent: float | None = None
    """Their CPU use; 100 is one core."""
    children_cpu_seconds: float | None = None
    """Their CPU time, with that of those that have ended."""
    loader_count: int | None = None
    """Those that are workers of a PyTorch DataLoader."""
    worker_count: int | None = None
    """Those loaders or, if there are none, the children that have its own name."""
    workers_busy_percent: float | None = None
    """Share of the workers that are not waiting for work."""
    workers_cpu_wait_percent: float | None = None
    """Share of time in which a worker could have run, but had no CPU."""
    wakeups_per_second: float | None = None
    """How often its main thread is given a CPU."""
    job_name: str | None = None
    """The name that its job was submitted under."""
    account: str | None = None
    """The scheduler's account or project that its job is charged to."""
    container_name: str | None = None
    """Its container's name, where its environment or mounts give one."""
    pod_name: str | None = None
    """Its Kubernetes pod's name, likewise."""
    pod_namespace: str | None = None
    """That pod's namespace, where its environment gives it."""
    rocr_visible_devices: str | None = None
    """ROCR_VISIBLE_DEVICES as it was when the process started."""
    hip_visible_devices: str | None = None
    """HIP_VISIBLE_DEVICES, likewise."""
    ze_affinity_mask: str | None = None
    """ZE_AFFINITY_MASK, likewise."""
    unknown: dict[str, str]
    """Why keys are None: unsupported, denied or stale."""
    _headline = ("pid", "gpu", "sm_percent", "gpu_memory_bytes")


class JobMember(Record):
    """One rank on one GPU, with its children folded in."""

    gpu: int | None = None
    """Index of the GPU that this row is about."""
    gpu_uuid: str | None = None
    """That GPU's UUID."""
    mig_uuid: str | None = None
    """UUID of the MIG instance that it runs on."""
    pid: int | None = None
    """Process id; the driver's own number where it is not resolved."""
    gpu_memory_bytes: int | None = None
    """Memory that it holds on this GPU."""
    sm_percent: float | None = None
    """Share of time in which its kernels ran on this GPU."""
    job_step: str | None = None
    """The launch within the job that its rank counts in."""
    rank: int | None = None
    """Its rank, or that of the ancestor that it folds into."""
    local_rank: int | None = None
    """Its rank among those on this host."""
    task: str | None = None
    """The Ray task or trial, Dask worker or notebook that it runs."""
    unknown: dict[str, str]
    """Why keys are None: unsupported, denied or stale."""
    host: str | None
    process_count: int
    _headline = ("pid", "rank", "gpu")


class Job(Record):
    """The processes of one launch."""

    id: str | None = None
    """The scheduler's id where there is one, else the launcher's."""
    launcher: str | None = None
    """What started its members."""
    user: str | None = None
    """Its owner."""
    world_size: int | None = None
    """Ranks on all hosts."""
    gpu_count: int | None = None
    """GPUs that its members use."""
    gpu_memory_bytes: int | None = None
    """Sum of its members' GPU memory, where that is known."""
    sm_percent: float | None = None
    """Its members' SM use, as a mean per GPU in use."""
    run_seconds: float | None = None
    """Age of its oldest member."""
    host: str | None = None
    """Among several hosts, the only one that knows its id."""
    unknown: dict[str, str]
    """Why keys are None: unsupported, denied or stale."""
    members: list[JobMember]
    _lists = {"members": JobMember}
    _headline = ("id", "user", "gpu_count")


class Finding(Record):
    """Something that deserves attention."""

    kind: str | None = None
    """Which rule found it."""
    message: str | None = None
    """One sentence, with the evidence."""
    host: str | None = None
    """The host that it is on."""
    gpu: int | None = None
    """Index of the GPU that it is about."""
    gpu_uuid: str | None = None
    """That GPU's UUID."""
    pid: int | None = None
    """The process that it is about."""
    job_id: str | None = None
    """The job that it is about."""
    rank: int | None = None
    """The rank that it is about."""
    suspects: str | None = None
    """All the ranks that the evidence points to, as a text such as 2,5-7."""
    id: str | None = None
    """The same for as long as it lasts."""
    severity: str | None = None
    """critical; warning; or notice, for what is often normal."""
    since: str | None = None
    """The earliest time at which it is known to have held."""
    cure: str | None = None
    """What to do about it."""
    unknown: dict[str, str]
    """Why keys are None: unsupported, denied or stale."""
    _headline = ("kind", "message")
