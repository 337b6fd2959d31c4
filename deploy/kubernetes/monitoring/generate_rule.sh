#!/usr/bin/env bash
# Wraps the alerts in a PrometheusRule, which Kustomize cannot do. A test fails while the result is out of date.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

cat - <(sed 's/^./  &/' ../../prometheus/alerts.yml) >prometheus-rule.yaml <<'END'
# Written by generate_rule.sh from deploy/prometheus/alerts.yml. Edit that, and run the script.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: tensord
spec:
END
