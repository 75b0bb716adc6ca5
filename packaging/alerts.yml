# The alerts about a GPU follow warptop's findings, so one fires exactly when warptop_gpu_health is
# not ok for long enough. Notices never fire. Where no severity is given, it is the finding's own.
groups:
  - name: warptop
    rules:
      - alert: WarptopReadingsStale
        expr: warptop_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.host $labels.instance }} gives no current GPU readings"

      - alert: GpuNotAnswering
        expr: >
          warptop_gpu_state{state=~"lost|stale"} == 1
          and on (instance, host, gpu) warptop_finding{kind=~"gpu_lost|driver_hung"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} is {{ $labels.state }}"

      - alert: GpuNeedsRepair
        expr: warptop_finding{kind="needs_repair"}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} needs a reset, a reboot or replacing"

      - alert: GpuUncorrectedMemoryErrors
        expr: warptop_gpu_ecc_uncorrected_total and on (instance, host, gpu) warptop_finding{kind="ecc"}
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} has had {{ $value }} uncorrected memory errors"

      # The value is the Xid's number, or 0 where the driver gave none.
      - alert: GpuXid
        expr: >
          warptop_finding{kind="xid", severity!="notice"}
          * on (instance, host, gpu) group_left warptop_gpu_xid_gravest_code
          or 0 * warptop_finding{kind="xid", severity!="notice"}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} reported {{ if $value }}Xid {{ $value }}{{ else }}an Xid{{ end }}"

      - alert: GpuSlowed
        expr: warptop_finding{kind=~"throttled|pcie_degraded", severity!="notice"}
        for: 10m
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} is slowed: {{ $labels.kind }}"

      - alert: JobHung
        expr: warptop_finding{kind="hang", severity="critical"}
        annotations:
          summary: "{{ with $labels.job_id }}{{ . }}{{ else }}Process {{ $labels.pid }}{{ end }} has hung{{ with $labels.rank }}; look at rank {{ . }}{{ end }}"

      # A suspicion that lasts this long is of a pause that warptop cannot explain.
      - alert: JobMayHaveHung
        expr: warptop_finding{kind="hang", severity="warning"}
        for: 5m
        annotations:
          summary: "{{ with $labels.job_id }}{{ . }}{{ else }}Process {{ $labels.pid }}{{ end }} has done no GPU work for a long time"

      - alert: JobRankMissing
        expr: warptop_finding{kind="rank_missing"}
        for: 1m
        annotations:
          summary: "{{ $labels.job_id }} is missing {{ with $labels.rank }}rank {{ . }}{{ else }}a rank{{ end }}"

      - alert: JobMemoryGrowing
        expr: warptop_finding{kind="memory_growing"}
        for: 2m
        annotations:
          summary: "{{ with $labels.job_id }}{{ . }}{{ else }}Process {{ $labels.pid }}{{ end }} is filling GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }}"

      - alert: JobWaitsForHost
        expr: warptop_finding{kind=~"input_bound|cpu_starved", severity!="notice"}
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ with $labels.job_id }}{{ . }}{{ else }}Process {{ $labels.pid }}{{ end }} leaves its GPUs waiting: {{ $labels.kind }}"

      - alert: JobStraggler
        expr: warptop_finding{kind="straggler", severity!="notice"}
        for: 5m
        annotations:
          summary: "Rank {{ $labels.rank }} of {{ $labels.job_id }} may be a straggler"

      - alert: GpuMemoryWasted
        expr: warptop_finding{kind=~"idle_holder|unattributed_memory", severity!="notice"}
        for: 2h
        labels: {severity: info}
        annotations:
          summary: "Memory on GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} is held but not used: {{ $labels.kind }}"

      - alert: GpuAllocatedButIdle
        expr: warptop_finding{kind="allocated_idle", severity!="notice"}
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.job_id }} does not use GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }}"
