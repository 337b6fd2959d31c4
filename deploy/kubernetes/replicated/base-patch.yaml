# What changes in the objects of the base.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tensord
spec:
  replicas: null # The autoscaler's to set.
  template:
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tensord}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tensord}
      containers:
        - name: tensord
          env:
            - name: TENSORD_STORE
              valueFrom:
                secretKeyRef: {name: tensord-database, key: url}
            - {name: TENSORD_DATA_DIR, $patch: delete}
          # Cluster DNS may give a replaced pod's old address for 30 s, and neither a rollout nor a drain must outrun the
          # proxies. Drains ignore minReadySeconds, as do many releases' rollouts of Parallel pods. This delays no call.
          readinessProbe: {initialDelaySeconds: 35}
          volumeMounts:
            - {mountPath: /var/lib/tensord, $patch: delete}
            - {name: tmp, mountPath: /tmp} # For requests that wait for memory.
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: data, $patch: delete}
---
apiVersion: v1
kind: Service
metadata:
  name: tensord
spec:
  selector: {app.kubernetes.io/name: tensord-proxy}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tensord-clients
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tensord-proxy}
