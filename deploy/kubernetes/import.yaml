# Copies the sessions on the volume of `base` into the database of `replicated`. docs/deployment.md has the steps.
apiVersion: batch/v1
kind: Job
metadata:
  name: tensord-import
  namespace: tensord
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app.kubernetes.io/name: tensord-import, app.kubernetes.io/part-of: tensord}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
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
          args: [--import-from=/var/lib/tensord]
          env:
            - name: TENSORD_STORE
              valueFrom:
                secretKeyRef: {name: tensord-database, key: url}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: "1", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/tensord}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: tensord-data}
