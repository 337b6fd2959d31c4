apiVersion: apps/v1
kind: Deployment
metadata:
  name: tensord-proxy
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: tensord-proxy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tensord-proxy}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30 # Above hard-stop-after. The image's stop signal, SIGUSR1, starts the drain.
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        runAsGroup: 99
        fsGroup: 99
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tensord-proxy}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tensord-proxy}
      containers:
        - name: haproxy
          image: haproxy:3.4
          command: [haproxy, -db, -f, /etc/haproxy/haproxy.cfg]
          env: # haproxy.cfg explains these.
            - {name: GRPC_LISTEN, value: "0.0.0.0:50051"}
            - {name: STATUS_LISTEN, value: "0.0.0.0:9464"}
            - {name: TLS_CERT, value: /etc/tensord/tls/tls.crt}
            - {name: TLS_CA, value: /etc/tensord/tls/ca.crt}
            - {name: TLS_NAME, value: tensord}
            - {name: FOLLOW_DNS, value: "true"}
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - {name: DOMAIN, value: "tensord-replicas.$(NAMESPACE).svc.cluster.local"}
            # As many as the autoscaler may make. One whose name does not resolve gets no calls.
            - {name: REPLICA_0, value: "tensord-0.$(DOMAIN):50051"}
            - {name: REPLICA_1, value: "tensord-1.$(DOMAIN):50051"}
            - {name: REPLICA_2, value: "tensord-2.$(DOMAIN):50051"}
            - {name: REPLICA_3, value: "tensord-3.$(DOMAIN):50051"}
            - {name: REPLICA_4, value: "tensord-4.$(DOMAIN):50051"}
            - {name: REPLICA_5, value: "tensord-5.$(DOMAIN):50051"}
            - {name: REPLICA_6, value: "tensord-6.$(DOMAIN):50051"}
            - {name: REPLICA_7, value: "tensord-7.$(DOMAIN):50051"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {cpu: "2", memory: 1Gi} # Up to 5Mi for each connection that is sending.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 30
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
            - {name: config, mountPath: /etc/haproxy, readOnly: true}
            - {name: tls, mountPath: /etc/tensord/tls, readOnly: true}
      volumes:
        - name: config
          configMap: {name: tensord-proxy}
        - name: tls
          secret: {secretName: tensord-tls, defaultMode: 0440}
---
# What Prometheus finds the proxies by.
apiVersion: v1
kind: Service
metadata:
  name: tensord-proxy
  labels: {app.kubernetes.io/name: tensord-proxy}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tensord-proxy}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
