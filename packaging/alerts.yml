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
        expr: warptop_gpu_state{state=~"lost|stale"} == 1 unless on (instance, host) warptop_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} is {{ $labels.state }}"

      - alert: GpuUncorrectedMemoryErrors
        expr: warptop_gpu_ecc_uncorrected_total > 0
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} has had {{ $value }} uncorrected memory errors"

      # 13, 31, 43 and 45 are what a faulty program causes on a healthy GPU.
      - alert: GpuXid
        expr: >
          warptop_gpu_xid_last_code != 13 != 31 != 43 != 45
          and on (instance, host, gpu) warptop_finding{kind="xid"}
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} reported Xid {{ $value }}"

      - alert: GpuSlowed
        expr: warptop_finding{kind=~"throttled|pcie_degraded"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} is slowed: {{ $labels.kind }}"

      - alert: JobStraggler
        expr: warptop_finding{kind="straggler"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Rank {{ $labels.rank }} of {{ $labels.job_id }} may be a straggler"

      - alert: GpuMemoryWasted
        expr: warptop_finding{kind=~"idle_holder|unattributed_memory"}
        for: 2h
        labels: {severity: info}
        annotations:
          summary: "Memory on GPU {{ $labels.gpu }} of {{ or $labels.host $labels.instance }} is held but not used: {{ $labels.kind }}"
