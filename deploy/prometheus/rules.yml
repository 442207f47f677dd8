groups:
  - name: pitwatch
    rules:
      # The one trouble that Pitwatch cannot report itself.
      - alert: PitwatchDown
        expr: up{job="pitwatch"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Pitwatch on {{ $labels.instance }} does not answer."
      - alert: PitwatchUnhealthy
        expr: pitwatch_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Pitwatch on {{ $labels.instance }} cannot process frames; /healthz says why."
      - alert: PitwatchNeedsAttention
        expr: pitwatch_alerts_active > 0
        labels: {severity: warning}
        annotations:
          summary: "Pitwatch on {{ $labels.instance }} has an unacknowledged {{ $labels.kind }} alert."
      - alert: PitwatchCannotNotify
        expr: pitwatch_notifications_pending > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Notifications from {{ $labels.instance }} are failing or snoozed."
