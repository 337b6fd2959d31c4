# It is no claim template: a second server must find the store taken and stop, not serve an empty one of its own.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tensord-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
