# Written by generate_rule.sh from deploy/prometheus/alerts.yml. Edit that, and run the script.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: tensord
spec:
  # docs/monitoring.md says what to do about each alert.
  groups:
    - name: tensord
      rules:
        - alert: TensordDown
          expr: max by (namespace) (up{job="tensord"}) == 0 or absent(up{job="tensord"})
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No tensord server answers scrapes.

        - alert: TensordReplicaDown
          expr: up{job="tensord"} == 0 and on (namespace) up{job="tensord"} == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.instance }} does not answer scrapes."

        - alert: TensordProxyMissesReplicas
          expr: |
            (haproxy_backend_active_servers{job="tensord-proxy", proxy="tensord"} or up{job="tensord-proxy"} == 0)
              < on (namespace) group_left sum by (namespace) (up{job="tensord"})
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The proxy {{ $labels.instance }} reaches only {{ $value }} of the running replicas.

        - alert: TensordErrors
          expr: |
            sum by (namespace) (rate(grpc_server_handled_total{job="tensord", grpc_code=~"Unknown|Internal|Unavailable"}[5m]))
              / sum by (namespace) (rate(grpc_server_handled_total{job="tensord"}[5m])) > 0.01
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "{{ $value | humanizePercentage }} of calls fail through no fault of the caller."

        - alert: TensordStoreFailing
          expr: sum by (namespace, instance) (rate(tensord_store_failures_total{job="tensord"}[2m])) > 0
          for: 3m
          labels: {severity: critical}
          annotations:
            summary: The store of {{ $labels.instance }} keeps failing.

        # A code's series starts at 1, which increase() cannot see, so a new series counts as well.
        - alert: TensordDataLoss
          expr: |
            count by (namespace, grpc_method) (
              increase(grpc_server_handled_total{job="tensord", grpc_code="DataLoss"}[15m]) > 0
              or grpc_server_handled_total{job="tensord", grpc_code="DataLoss"}
                unless grpc_server_handled_total{job="tensord", grpc_code="DataLoss"} offset 15m
            )
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.grpc_method }} met damaged data."

        - alert: TensordSlowCalls
          expr: |
            histogram_quantile(0.99, sum by (namespace, grpc_method, le) (
              rate(grpc_server_handling_seconds_bucket{job="tensord", grpc_type="unary"}[5m]))) > 2.5
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: One {{ $labels.grpc_method }} in 100 takes over {{ $value | humanizeDuration }}.

        - alert: TensordQueueing
          expr: |
            histogram_quantile(0.9, sum by (namespace, instance, le) (
              rate(tensord_queue_seconds_bucket{job="tensord"}[5m]))) > 0.25
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: On {{ $labels.instance }}, one evaluation in 10 waits over {{ $value | humanizeDuration }} for a thread.

        - alert: TensordMemoryNearLimit
          expr: tensord_memory_used_bytes{job="tensord"} / tensord_memory_limit_bytes{job="tensord"} > 0.9
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its --memory-limit."

        # The manifests' container is killed at 1.6 times --memory-limit.
        - alert: TensordResidentMemoryHigh
          expr: process_resident_memory_bytes{job="tensord"} / tensord_memory_limit_bytes{job="tensord"} > 1.3
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.instance }} holds {{ $value | humanizePercentage }} of its --memory-limit, and may be killed."

        - alert: TensordLimitsReached
          expr: |
            sum by (namespace) (rate(grpc_server_handled_total{job="tensord", grpc_code="ResourceExhausted"}[5m]))
              / sum by (namespace) (rate(grpc_server_handled_total{job="tensord"}[5m])) > 0.05
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanizePercentage }} of calls meet a limit."

        - alert: TensordRefusingCalls
          expr: |
            sum by (namespace, reason) (
              rate(tensord_refused_calls_total{job="tensord", reason=~"calls|tenant_calls|streams|tenant_streams|message_size|message_memory"}[5m]))
              / on (namespace) group_left sum by (namespace) (rate(grpc_server_started_total{job="tensord"}[5m])) > 0.01
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanizePercentage }} of calls are refused, for the reason {{ $labels.reason }}."

        - alert: TensordRefusingCredentials
          expr: |
            sum by (namespace, reason) (
              rate(tensord_refused_calls_total{job="tensord", reason=~"unauthenticated|permission_denied"}[5m])) > 0.1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanize }} calls a second are refused as {{ $labels.reason }}."
