# promtool test rules docs/alerts_test.yml
# Each test holds the hosts on which a rule must fire beside those on which it must not.
rule_files: [alerts.yml]
tests:
  - name: witness
    interval: 1m
    input_series:
      - {series: 'isolation_report_passed{instance="well", kind="witness"}', values: 1+0x130}
      - {series: 'isolation_report_timestamp_seconds{instance="well", kind="witness"}', values: 1+60x130}
      - {series: 'isolation_report_passed{instance="well", kind="plan"}', values: 0+0x130}
      - {series: 'isolation_report_timestamp_seconds{instance="well", kind="plan"}', values: 1+0x130}
      - {series: 'isolation_report_passed{instance="failing", kind="witness"}', values: 0+0x130}
      - {series: 'isolation_report_timestamp_seconds{instance="failing", kind="witness"}', values: 1+60x130}
      - {series: 'isolation_report_passed{instance="stale", kind="witness"}', values: 1+0x130}
      - {series: 'isolation_report_timestamp_seconds{instance="stale", kind="witness"}', values: 60+0x130}
      - {series: 'isolation_report_passed{instance="never", kind="witness"}', values: 0+0x130}
      - {series: 'isolation_report_timestamp_seconds{instance="never", kind="witness"}', values: 0+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="IsolationWitnessFailing", instance="failing"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="IsolationWitnessFailing", instance="failing"}', value: 1}
          - {labels: '{alertname="IsolationWitnessStale", instance="stale"}', value: 1}
          - {labels: '{alertname="IsolationWitnessStale", instance="never"}', value: 1}

  - name: guard
    interval: 1m
    input_series:
      - {series: 'isolation_applied{instance="well"}', values: 1+0x30}
      - {series: 'isolation_guard_state{instance="well", state="live"}', values: 1+0x27 0 0 1}
      - {series: 'isolation_guard_state{instance="well", state="off"}', values: 0+0x30}
      - {series: 'isolation_guard_pass_timestamp_seconds{instance="well"}', values: 1+60x30}
      - {series: 'isolation_guard_interval_seconds{instance="well"}', values: 300+0x30}
      - {series: 'isolation_applied{instance="down"}', values: 1+0x30}
      - {series: 'isolation_guard_state{instance="down", state="live"}', values: 0+0x30}
      - {series: 'isolation_guard_pass_timestamp_seconds{instance="down"}', values: 0+0x30}
      - {series: 'isolation_guard_interval_seconds{instance="down"}', values: 300+0x30}
      - {series: 'isolation_guard_state{instance="stalled", state="live"}', values: 1+0x30}
      - {series: 'isolation_guard_pass_timestamp_seconds{instance="stalled"}', values: 1+0x30}
      - {series: 'isolation_guard_interval_seconds{instance="stalled"}', values: 300+0x30}
      - {series: 'isolation_applied{instance="reverted"}', values: 0+0x30}
      - {series: 'isolation_guard_state{instance="reverted", state="live"}', values: 0+0x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 29m
        exp_samples:
          - {labels: '{alertname="IsolationGuardDown", instance="down"}', value: 1}
          - {labels: '{alertname="IsolationGuardStalled", instance="stalled"}', value: 1}
          - {labels: '{alertname="IsolationNotApplied", instance="reverted"}', value: 1}

  - name: events and reach
    interval: 1m
    input_series:
      - {series: 'isolation_intrusions{instance="well"}', values: 0+0x10}
      - {series: 'isolation_exposures_total{instance="well"}', values: 7+0x5 0+0x4}
      - {series: 'isolation_log_lost_events_total{instance="well"}', values: 0+0x10}
      - {series: 'up{job="isolation", instance="well"}', values: 1+0x10}
      - {series: 'isolation_info{job="isolation", instance="well", owner="alice"}', values: 1+0x10}
      - {series: 'isolation_intrusions{instance="hit"}', values: 0+0x9 1}
      - {series: 'isolation_exposures_total{instance="hit"}', values: 0+0x9 1}
      - {series: 'isolation_log_lost_events_total{instance="hit"}', values: 0+0x9 1}
      - {series: 'up{job="isolation", instance="no-tunnel"}', values: 0+0x10}
      - {series: 'up{job="isolation", instance="no-textfile"}', values: 1+0x10}
      - {series: 'up{job="other", instance="other"}', values: 0+0x10}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="IsolationIntrusion", instance="hit"}', value: 1}
          - {labels: '{alertname="IsolationExposure", instance="hit"}', value: 1}
          - {labels: '{alertname="IsolationLogLosingEvents", instance="hit"}', value: 1}
          - {labels: '{alertname="IsolationUnreachable", instance="no-tunnel"}', value: 1}
          - {labels: '{alertname="IsolationUnreachable", instance="no-textfile"}', value: 1}
