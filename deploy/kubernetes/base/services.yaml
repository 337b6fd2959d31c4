# What clients call.
apiVersion: v1
kind: Service
metadata:
  name: tensord
spec:
  selector: {app.kubernetes.io/name: tensord}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
# Gives each server a DNS name, and is what Prometheus finds them by.
apiVersion: v1
kind: Service
metadata:
  name: tensord-replicas
  labels: {app.kubernetes.io/name: tensord}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # The proxy checks readiness itself, sooner than DNS could tell it.
  selector: {app.kubernetes.io/name: tensord}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: metrics, port: 9464, targetPort: metrics}
