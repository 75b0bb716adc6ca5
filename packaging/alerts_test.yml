# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a silent host raises one alert, and its GPUs none
    interval: 1m
    input_series:
      - {series: 'warptop_up{instance="a"}', values: "1 0x10"}
      - {series: 'warptop_gpu_state{instance="a",gpu="0",state="stale"}', values: "0 1x10"}
      - {series: 'warptop_finding{instance="a",kind="driver_hung",severity="critical"}', values: "_ 1x10"}
    alert_rule_test:
      - {eval_time: 2m, alertname: WarptopReadingsStale}
      - eval_time: 3m
        alertname: WarptopReadingsStale
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a gives no current GPU readings}
      - {eval_time: 5m, alertname: GpuNotAnswering}

  - name: a lost GPU behind a server of several hosts
    interval: 1m
    input_series:
      - {series: 'warptop_up{instance="head",host="n1"}', values: "1x10"}
      - {series: 'warptop_up{instance="head",host="n2"}', values: "0x10"}
      - {series: 'warptop_gpu_state{instance="head",host="n1",gpu="3",state="lost"}', values: "1x10"}
      - {series: 'warptop_gpu_state{instance="head",host="n1",gpu="2",state="lost"}', values: "0x10"}
      - {series: 'warptop_gpu_state{instance="head",host="n1",gpu="2",state="ok"}', values: "1x10"}
      - {series: 'warptop_finding{instance="head",host="n1",gpu="3",kind="gpu_lost",severity="critical"}', values: "1x10"}
    alert_rule_test:
      - eval_time: 3m
        alertname: GpuNotAnswering
        exp_alerts:
          - exp_labels: {severity: critical, instance: head, host: n1, gpu: "3", state: lost}
            exp_annotations: {summary: GPU 3 of n1 is lost}

  - name: memory errors and Xids, but not a program's own
    interval: 1m
    input_series:
      - {series: 'warptop_gpu_ecc_uncorrected_total{instance="a",gpu="0"}', values: "0 2x20"}
      - {series: 'warptop_finding{instance="a",gpu="0",kind="ecc",severity="critical"}', values: "_ 1x20"}
      - {series: 'warptop_finding{instance="a",gpu="3",kind="needs_repair",severity="critical"}', values: "1x20"}
      - {series: 'warptop_gpu_xid_gravest_code{instance="a",gpu="0"}', values: "_ 48x20"}
      - {series: 'warptop_gpu_xid_gravest_code{instance="a",gpu="1"}', values: "_ 31x20"}
      - {series: 'warptop_finding{instance="a",gpu="0",kind="xid",severity="critical"}', values: "_ 1x9 stale"}
      - {series: 'warptop_finding{instance="a",gpu="1",kind="xid",severity="notice"}', values: "_ 1x9 stale"}
      - {series: 'warptop_finding{instance="a",gpu="2",kind="xid",severity="warning"}', values: "_ 1x9 stale"}
    alert_rule_test:
      - {eval_time: 0m, alertname: GpuUncorrectedMemoryErrors}
      - eval_time: 1m
        alertname: GpuUncorrectedMemoryErrors
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, gpu: "0"}
            exp_annotations: {summary: GPU 0 of a has had 2 uncorrected memory errors}
      - eval_time: 2m
        alertname: GpuXid
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, gpu: "0", kind: xid}
            exp_annotations: {summary: GPU 0 of a reported Xid 48}
          - exp_labels: {severity: warning, instance: a, gpu: "2", kind: xid}
            exp_annotations: {summary: GPU 2 of a reported an Xid}
      - eval_time: 2m
        alertname: GpuNeedsRepair
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, gpu: "3", kind: needs_repair}
            exp_annotations: {summary: "GPU 3 of a needs a reset, a reboot or replacing"}
      - {eval_time: 15m, alertname: GpuXid}

  - name: findings must last, and be more than notices
    interval: 1m
    input_series:
      - {series: 'warptop_finding{instance="a",gpu="0",kind="throttled",severity="warning"}', values: "1x130"}
      - {series: 'warptop_finding{instance="a",gpu="1",kind="throttled",severity="warning"}', values: "1x5 stale"}
      - {series: 'warptop_finding{instance="a",gpu="2",kind="straggler",severity="warning",job_id="slurm:7",rank="5"}', values: "1x130"}
      - {series: 'warptop_finding{instance="a",gpu="3",kind="idle_holder",severity="warning"}', values: "1x130"}
      - {series: 'warptop_finding{instance="a",gpu="4",kind="idle_holder",severity="notice"}', values: "1x130"}
      - {series: 'warptop_finding{instance="a",gpu="5",kind="throttled",severity="notice"}', values: "1x130"}
      - {series: 'warptop_finding{instance="a",gpu="6",kind="allocated_idle",severity="warning",job_id="slurm:8"}', values: "1x130"}
      - {series: 'warptop_finding{instance="a",gpu="7",kind="allocated_idle",severity="notice",job_id="slurm:9"}', values: "1x130"}
    alert_rule_test:
      - eval_time: 11m
        alertname: GpuSlowed
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, gpu: "0", kind: throttled}
            exp_annotations: {summary: "GPU 0 of a is slowed: throttled"}
      - {eval_time: 4m, alertname: JobStraggler}
      - eval_time: 6m
        alertname: JobStraggler
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, gpu: "2", kind: straggler, job_id: "slurm:7", rank: "5"}
            exp_annotations: {summary: "Rank 5 of slurm:7 may be a straggler"}
      - eval_time: 1m
        alertname: GpuAllocatedButIdle
        exp_alerts:
          - exp_labels: {severity: info, instance: a, gpu: "6", kind: allocated_idle, job_id: "slurm:8"}
            exp_annotations: {summary: "slurm:8 does not use GPU 6 of a"}
      - {eval_time: 1h, alertname: GpuMemoryWasted}
      - eval_time: 121m
        alertname: GpuMemoryWasted
        exp_alerts:
          - exp_labels: {severity: info, instance: a, gpu: "3", kind: idle_holder}
            exp_annotations: {summary: "Memory on GPU 3 of a is held but not used: idle_holder"}

  - name: jobs that hang, lose a rank, leak or wait
    interval: 1m
    input_series:
      - {series: 'warptop_finding{instance="a",kind="hang",severity="critical",job_id="slurm:7",rank="2"}', values: "1x30"}
      - {series: 'warptop_finding{instance="a",kind="hang",severity="warning",pid="41"}', values: "1x30"}
      - {series: 'warptop_finding{instance="a",kind="rank_missing",severity="critical",job_id="slurm:8",rank="0"}', values: "1x30"}
      - {series: 'warptop_finding{instance="a",gpu="1",kind="memory_growing",severity="warning",pid="42"}', values: "1x30"}
      - {series: 'warptop_finding{instance="a",kind="cpu_starved",severity="warning",job_id="slurm:9"}', values: "1x30"}
      - {series: 'warptop_finding{instance="a",kind="input_bound",severity="notice",pid="43"}', values: "1x30"}
    alert_rule_test:
      - eval_time: 1m
        alertname: JobHung
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, kind: hang, job_id: "slurm:7", rank: "2"}
            exp_annotations: {summary: "slurm:7 has hung; look at rank 2"}
      - {eval_time: 4m, alertname: JobMayHaveHung}
      - eval_time: 6m
        alertname: JobMayHaveHung
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: hang, pid: "41"}
            exp_annotations: {summary: "Process 41 has done no GPU work for a long time"}
      - eval_time: 2m
        alertname: JobRankMissing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, kind: rank_missing, job_id: "slurm:8", rank: "0"}
            exp_annotations: {summary: "slurm:8 is missing rank 0"}
      - eval_time: 3m
        alertname: JobMemoryGrowing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, gpu: "1", kind: memory_growing, pid: "42"}
            exp_annotations: {summary: "Process 42 is filling GPU 1 of a"}
      - eval_time: 16m
        alertname: JobWaitsForHost
        exp_alerts:
          - exp_labels: {severity: info, instance: a, kind: cpu_starved, job_id: "slurm:9"}
            exp_annotations: {summary: "slurm:9 leaves its GPUs waiting: cpu_starved"}
