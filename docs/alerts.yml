# Example Prometheus rules for hosts that are scraped as the job "isolation".
groups:
  - name: isolation
    rules:
      - alert: IsolationWitnessFailing
        expr: >
          isolation_report_passed{kind="witness"} == 0
          and isolation_report_timestamp_seconds > 0
        labels: {severity: critical}
        annotations:
          summary: "The boundary does not hold on {{ $labels.instance }}: run 'isolation witness'"

      # A service that has made no witness since it started says 0, which is stale too.
      - alert: IsolationWitnessStale
        expr: time() - isolation_report_timestamp_seconds{kind="witness"} > 3600
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "No witness of {{ $labels.instance }} in the last hour: run 'isolation witness'"

      - alert: IsolationIntrusion
        expr: isolation_intrusions > 0
        labels: {severity: critical}
        annotations:
          summary: "An intrusion stands on {{ $labels.instance }}: run 'isolation status'"

      - alert: IsolationGuardDown
        expr: isolation_guard_state{state="live"} == 0 and ignoring (state) isolation_applied == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The guard is not live on {{ $labels.instance }}: run 'isolation guard check'"

      - alert: IsolationGuardStalled
        expr: >
          time() - isolation_guard_pass_timestamp_seconds > 3 * isolation_guard_interval_seconds
          and ignoring (state) isolation_guard_state{state="live"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Full passes are overdue on {{ $labels.instance }}: run 'isolation guard check'"

      - alert: IsolationNotApplied
        expr: isolation_applied == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No boundary is applied on {{ $labels.instance }}: run 'isolation boundary'"

      - alert: IsolationExposure
        expr: increase(isolation_exposures_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A protected path was open on {{ $labels.instance }}: run 'isolation log'"

      - alert: IsolationLogLosingEvents
        expr: increase(isolation_log_lost_events_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Events cannot be stored on {{ $labels.instance }}: see the service's own log"

      # The second half is for a node exporter, which stays up while the service is down.
      - alert: IsolationUnreachable
        expr: up{job="isolation"} unless on (job, instance) isolation_info
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The service on {{ $labels.instance }} does not answer, so no guard may be running"
