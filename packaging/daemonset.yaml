# One exporter on each GPU node. Build the image from the Dockerfile beside this, and name it below.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: warptop
  labels:
    app.kubernetes.io/name: warptop
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: warptop
  template:
    metadata:
      labels:
        app.kubernetes.io/name: warptop
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9101"
    spec:
      runtimeClassName: nvidia
      hostPID: true # the driver's pids are the host's
      automountServiceAccountToken: false
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: warptop
          image: warptop:latest
          imagePullPolicy: IfNotPresent
          args: ["serve", "--listen", ":9101"]
          env: # every GPU is seen, and none is taken from the scheduler
            - name: NVIDIA_VISIBLE_DEVICES
              value: all
            - name: NVIDIA_DRIVER_CAPABILITIES
              value: utility
            # Without this, a GPU that MIG has split shows neither its memory nor its processes.
            # NVIDIA's runtime grants it only with SYS_ADMIN; where there is no MIG, remove both.
            - name: NVIDIA_MIG_MONITOR_DEVICES
              value: all
          ports:
            - name: metrics
              containerPort: 9101
          # Not /healthz: a restart mends no GPU, and would end the metrics that tell of it.
          livenessProbe:
            httpGet:
              path: /
              port: metrics
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
            limits:
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add:
                - SYS_PTRACE # this and the next for ranks, which are in environments
                - DAC_READ_SEARCH
                - SYS_ADMIN # for MIG, above
