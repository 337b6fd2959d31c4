apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tensord-postgres
spec:
  replicas: 1
  serviceName: tensord-postgres
  selector:
    matchLabels: {app.kubernetes.io/name: tensord-postgres}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tensord-postgres}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: postgres:15
          command: [bash, /etc/tensord/scripts/postgres.sh]
          args: [--listen_addresses=0.0.0.0, --max_connections=200] # 24 for each of 8 replicas, and a few.
          env:
            - {name: PGDATA, value: /var/lib/postgresql/data/tensord}
            - {name: PGUSER, value: tensord}
            - {name: PGDATABASE, value: postgres}
          ports:
            - {name: postgres, containerPort: 5432}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: "1", memory: 2Gi}
          startupProbe:
            exec: {command: [pg_isready]}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            exec: {command: [pg_isready]}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            exec: {command: [pg_isready]}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 12
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: scripts, mountPath: /etc/tensord/scripts, readOnly: true}
            - {name: database, mountPath: /etc/tensord/database, readOnly: true}
      volumes:
        - name: socket
          emptyDir: {}
        - name: scripts
          configMap: {name: tensord-postgres}
        - name: database
          secret: {secretName: tensord-database, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: tensord-postgres
spec:
  selector: {app.kubernetes.io/name: tensord-postgres}
  ports:
    - {name: postgres, port: 5432, targetPort: postgres}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tensord-postgres
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tensord-postgres}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: tensord}
        - podSelector:
            matchLabels: {app.kubernetes.io/name: tensord-import}
      ports: [{port: postgres}]
