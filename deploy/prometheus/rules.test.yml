# promtool test rules rules.test.yml
rule_files: [rules.yml]
tests:
  - name: a restart is no outage, but staying down is
    interval: 1m
    input_series:
      - {series: 'up{job="pitwatch",instance="scope"}', values: 1 0 1 1 0 0 0 0}
    alert_rule_test:
      - {eval_time: 3m, alertname: PitwatchDown, exp_alerts: []}
      - eval_time: 7m
        alertname: PitwatchDown
        exp_alerts:
          - exp_labels: {severity: critical, job: pitwatch, instance: scope}
            exp_annotations: {summary: Pitwatch on scope does not answer.}
  - name: troubles that the daemon reports
    interval: 1m
    input_series:
      - {series: 'pitwatch_healthy{instance="scope"}', values: 1 0x40}
      - {series: 'pitwatch_alerts_active{instance="scope",kind="low_yield"}', values: 0 1 1 0}
      - {series: 'pitwatch_notifications_pending{instance="scope"}', values: 1x40}
    alert_rule_test:
      - eval_time: 4m
        alertname: PitwatchUnhealthy
        exp_alerts:
          - exp_labels: {severity: critical, instance: scope}
            exp_annotations: {summary: Pitwatch on scope cannot process frames; /healthz says why.}
      - eval_time: 2m
        alertname: PitwatchNeedsAttention
        exp_alerts:
          - exp_labels: {severity: warning, instance: scope, kind: low_yield}
            exp_annotations: {summary: Pitwatch on scope has an unacknowledged low_yield alert.}
      - {eval_time: 3m, alertname: PitwatchNeedsAttention, exp_alerts: []}
      - {eval_time: 10m, alertname: PitwatchCannotNotify, exp_alerts: []}
      - eval_time: 35m
        alertname: PitwatchCannotNotify
        exp_alerts:
          - exp_labels: {severity: warning, instance: scope}
            exp_annotations: {summary: Notifications from scope are failing or snoozed.}
