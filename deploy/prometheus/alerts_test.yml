# promtool test rules deploy/prometheus/alerts_test.yml
# Each test has a service in trouble, `bad`, and where it helps one just short of it, `good`. Samples are a minute apart.
rule_files: [alerts.yml]

tests:
  - name: servers that do not answer
    interval: 1m
    input_series:
      - {series: 'up{job="tensord", namespace="bad", instance="a"}', values: 1 0x10}
      - {series: 'up{job="tensord", namespace="good", instance="b"}', values: 1 0x10}
      - {series: 'up{job="tensord", namespace="good", instance="c"}', values: 1x11}
    alert_rule_test:
      - {alertname: TensordDown, eval_time: 2m}
      - alertname: TensordDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: bad}
            exp_annotations: {summary: No tensord server answers scrapes.}
      - {alertname: TensordReplicaDown, eval_time: 5m}
      - alertname: TensordReplicaDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: tensord, namespace: good, instance: b}
            exp_annotations: {summary: b does not answer scrapes.}

  - name: no server is found
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x5}
    alert_rule_test:
      - alertname: TensordDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: tensord}
            exp_annotations: {summary: No tensord server answers scrapes.}

  - name: of three proxies, one misses a replica and one is down
    interval: 1m
    input_series:
      - {series: 'up{job="tensord", namespace="bad", instance="a"}', values: 1x10}
      - {series: 'up{job="tensord", namespace="bad", instance="b"}', values: 1x10}
      - {series: 'up{job="tensord", namespace="bad", instance="c"}', values: 0x10}
      - {series: 'haproxy_backend_active_servers{job="tensord-proxy", proxy="tensord", namespace="bad", instance="p"}', values: 2x10}
      - {series: 'haproxy_backend_active_servers{job="tensord-proxy", proxy="tensord", namespace="bad", instance="q"}', values: 1x10}
      - {series: 'up{job="tensord-proxy", namespace="bad", instance="r"}', values: 0x10}
    alert_rule_test:
      - {alertname: TensordProxyMissesReplicas, eval_time: 4m}
      - alertname: TensordProxyMissesReplicas
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: tensord-proxy, proxy: tensord, namespace: bad, instance: q}
            exp_annotations: {summary: The proxy q reaches only 1 of the running replicas.}
          - exp_labels: {severity: warning, job: tensord-proxy, namespace: bad, instance: r}
            exp_annotations: {summary: The proxy r reaches only 0 of the running replicas.}

  - name: failed calls, where a caller's mistakes do not count
    interval: 1m
    input_series:
      - {series: 'grpc_server_handled_total{job="tensord", namespace="bad", grpc_code="OK"}', values: 0+880x20}
      - {series: 'grpc_server_handled_total{job="tensord", namespace="bad", grpc_code="Internal"}', values: 0+10x20}
      - {series: 'grpc_server_handled_total{job="tensord", namespace="bad", grpc_code="Unavailable"}', values: 0+10x20}
      - {series: 'grpc_server_handled_total{job="tensord", namespace="bad", grpc_code="ResourceExhausted"}', values: 0+100x20}
      - {series: 'grpc_server_handled_total{job="tensord", namespace="good", grpc_code="InvalidArgument"}', values: 0+951x20}
      - {series: 'grpc_server_handled_total{job="tensord", namespace="good", grpc_code="Internal"}', values: 0+9x20}
      - {series: 'grpc_server_handled_total{job="tensord", namespace="good", grpc_code="ResourceExhausted"}', values: 0+40x20}
    alert_rule_test:
      - {alertname: TensordErrors, eval_time: 5m}
      - alertname: TensordErrors
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: bad}
            exp_annotations: {summary: 2% of calls fail through no fault of the caller.}
      - {alertname: TensordLimitsReached, eval_time: 10m}
      - alertname: TensordLimitsReached
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad}
            exp_annotations: {summary: 10% of calls meet a limit.}

  - name: a store that stays away for a while, and one that restarts
    interval: 1m
    input_series:
      - {series: 'tensord_store_failures_total{job="tensord", namespace="bad", instance="a"}', values: 0+5x6 30x6}
      - {series: 'tensord_store_failures_total{job="tensord", namespace="good", instance="b"}', values: 0 0 0 40x10}
    alert_rule_test:
      - alertname: TensordStoreFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: bad, instance: a}
            exp_annotations: {summary: The store of a keeps failing.}
      - {alertname: TensordStoreFailing, eval_time: 10m}

  - name: damaged data, for the first time and again
    interval: 1m
    input_series:
      - {series: 'grpc_server_handled_total{job="tensord", namespace="bad", grpc_method="Eval", grpc_code="DataLoss"}', values: _ _ 1x30 2x10}
    alert_rule_test:
      - {alertname: TensordDataLoss, eval_time: 1m}
      - alertname: TensordDataLoss
        eval_time: 2m
        exp_alerts: &data_loss
          - exp_labels: {severity: warning, namespace: bad, grpc_method: Eval}
            exp_annotations: {summary: Eval met damaged data.}
      - {alertname: TensordDataLoss, eval_time: 25m}
      - {alertname: TensordDataLoss, eval_time: 35m, exp_alerts: *data_loss}

  - name: slow calls, where long streams do not count
    interval: 1m
    input_series:
      - {series: 'grpc_server_handling_seconds_bucket{job="tensord", namespace="bad", grpc_type="unary", grpc_method="Eval", le="2.5"}', values: 0+90x20}
      - {series: 'grpc_server_handling_seconds_bucket{job="tensord", namespace="bad", grpc_type="unary", grpc_method="Eval", le="5"}', values: 0+100x20}
      - {series: 'grpc_server_handling_seconds_bucket{job="tensord", namespace="bad", grpc_type="unary", grpc_method="Eval", le="+Inf"}', values: 0+100x20}
      - {series: 'grpc_server_handling_seconds_bucket{job="tensord", namespace="good", grpc_type="unary", grpc_method="Eval", le="2.5"}', values: 0+100x20}
      - {series: 'grpc_server_handling_seconds_bucket{job="tensord", namespace="good", grpc_type="unary", grpc_method="Eval", le="+Inf"}', values: 0+100x20}
      - {series: 'grpc_server_handling_seconds_bucket{job="tensord", namespace="good", grpc_type="bidi_stream", grpc_method="CallStream", le="60"}', values: 0x20}
      - {series: 'grpc_server_handling_seconds_bucket{job="tensord", namespace="good", grpc_type="bidi_stream", grpc_method="CallStream", le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - {alertname: TensordSlowCalls, eval_time: 10m}
      - alertname: TensordSlowCalls
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad, grpc_method: Eval}
            exp_annotations: {summary: One Eval in 100 takes over 4.75s.}

  - name: waiting for a thread
    interval: 1m
    input_series:
      - {series: 'tensord_queue_seconds_bucket{job="tensord", namespace="bad", instance="a", le="0.25"}', values: 0+50x20}
      - {series: 'tensord_queue_seconds_bucket{job="tensord", namespace="bad", instance="a", le="0.5"}', values: 0+100x20}
      - {series: 'tensord_queue_seconds_bucket{job="tensord", namespace="bad", instance="a", le="+Inf"}', values: 0+100x20}
      - {series: 'tensord_queue_seconds_bucket{job="tensord", namespace="good", instance="b", le="0.25"}', values: 0+95x20}
      - {series: 'tensord_queue_seconds_bucket{job="tensord", namespace="good", instance="b", le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - {alertname: TensordQueueing, eval_time: 10m}
      - alertname: TensordQueueing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad, instance: a}
            exp_annotations: {summary: "On a, one evaluation in 10 waits over 450ms for a thread."}

  - name: memory that stays high, and a peak
    interval: 1m
    input_series:
      - {series: 'tensord_memory_limit_bytes{job="tensord", instance="bad"}', values: 100x10}
      - {series: 'tensord_memory_used_bytes{job="tensord", instance="bad"}', values: 95x10}
      - {series: 'process_resident_memory_bytes{job="tensord", instance="bad"}', values: 140x10}
      - {series: 'tensord_memory_limit_bytes{job="tensord", instance="good"}', values: 100x10}
      - {series: 'tensord_memory_used_bytes{job="tensord", instance="good"}', values: 89x4 99x5}
      - {series: 'process_resident_memory_bytes{job="tensord", instance="good"}', values: 129x4 150x5}
    alert_rule_test:
      - alertname: TensordMemoryNearLimit
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: tensord, instance: bad}
            exp_annotations: {summary: bad uses 95% of its --memory-limit.}
      - alertname: TensordResidentMemoryHigh
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: tensord, instance: bad}
            exp_annotations: {summary: "bad holds 140% of its --memory-limit, and may be killed."}

  - name: refusals, where those of a shutdown do not count
    interval: 1m
    input_series:
      - {series: 'grpc_server_started_total{job="tensord", namespace="bad"}', values: 0+1000x20}
      - {series: 'tensord_refused_calls_total{job="tensord", namespace="bad", reason="tenant_calls"}', values: 0+30x20}
      - {series: 'tensord_refused_calls_total{job="tensord", namespace="bad", reason="streams"}', values: 0+9x20}
      - {series: 'tensord_refused_calls_total{job="tensord", namespace="bad", reason="shutdown"}', values: 0+100x20}
      - {series: 'tensord_refused_calls_total{job="tensord", namespace="bad", reason="unauthenticated"}', values: 0+120x20}
      - {series: 'tensord_refused_calls_total{job="tensord", namespace="bad", reason="permission_denied"}', values: 0+5x20}
    alert_rule_test:
      - {alertname: TensordRefusingCalls, eval_time: 5m}
      - alertname: TensordRefusingCalls
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad, reason: tenant_calls}
            exp_annotations: {summary: "3% of calls are refused, for the reason tenant_calls."}
      - {alertname: TensordRefusingCredentials, eval_time: 10m}
      - alertname: TensordRefusingCredentials
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: bad, reason: unauthenticated}
            exp_annotations: {summary: 2 calls a second are refused as unauthenticated.}
