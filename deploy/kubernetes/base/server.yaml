apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tensord
spec:
  replicas: 1
  serviceName: tensord-replicas
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: tensord}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tensord}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # The server reads variables that start with TENSORD_ as flags.
      terminationGracePeriodSeconds: 30 # The shutdown's delay and grace, and 3 s to close.
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tensord
          image: tensord
          # Flags are given as variables, since a patch can change one of those by its name.
          env:
            - {name: TENSORD_LISTEN, value: "0.0.0.0:50051"}
            - {name: TENSORD_METRICS_LISTEN, value: "0.0.0.0:9464"}
            - {name: TENSORD_DATA_DIR, value: /var/lib/tensord}
            - {name: TENSORD_TLS_CERT, value: /etc/tensord/tls/tls.crt}
            - {name: TENSORD_TLS_KEY, value: /etc/tensord/tls/tls.key}
            - {name: TENSORD_TOKENS_FILE, value: /etc/tensord/tokens/tokens}
            - {name: TENSORD_LOG_FORMAT, value: json}
            - {name: TENSORD_SHUTDOWN_DELAY, value: 5s}
            - {name: TENSORD_SHUTDOWN_GRACE, value: 20s}
            # Of the container's 4Gi, that leaves 128Mi for the process, and the rest for the helpers that read models.
            - {name: TENSORD_MEMORY_LIMIT, value: 2560Mi}
            - {name: TENSORD_MAX_MESSAGE_SIZE, value: 256Mi}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi} # --threads follows the CPU limit.
          # Kubernetes' gRPC probes do not speak TLS.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 300 # Recovering or migrating a large store takes time.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/tensord}
            - {name: tls, mountPath: /etc/tensord/tls, readOnly: true}
            - {name: tokens, mountPath: /etc/tensord/tokens, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: tensord-data}
        - name: tls
          secret: {secretName: tensord-tls, defaultMode: 0440}
        - name: tokens
          secret: {secretName: tensord-tokens, defaultMode: 0440}
