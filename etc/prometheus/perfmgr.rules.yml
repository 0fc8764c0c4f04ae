# Alert rules for Prometheus or vmalert. They work on scraped and on remotely written series.
# Cables are judged by the daemon, which sees every sweep; InfinibandIncident passes its verdict on.
groups:
  - name: infiniband
    rules:
      # Leave this one out if the daemon already notifies the same Alertmanager.
      - alert: InfinibandIncident
        expr: perfmgr_incident_start_time_seconds{silenced="false"}
        annotations:
          summary: >-
            {{ $labels.rule }}{{ with $labels.node }} at {{ . }}{{ end }}{{ with $labels.port }}:{{ . }}{{ end }}
          description: "`perfmgr-query health` has the evidence, and what to try."

      - alert: InfinibandLinkStalled
        expr: >-
          (rate(infiniband_switch_port_stalled_seconds_total[5m]) > 0.5)
          * on (instance, guid, port) group_left (switch, uplink, uplink_port)
          infiniband_switch_uplink_info
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.switch }}:{{ $labels.port }} waits {{ $value | humanizePercentage }}
            of the time to send to {{ $labels.uplink }}
          description: "It may be only a victim: `perfmgr-query congestion` finds the root."

      - alert: InfinibandTrunkFull
        expr: >-
          (rate(infiniband_switch_port_transmit_data_bytes_total[5m])
           / on (instance, guid, port) infiniband_switch_port_rate_bytes_per_second > 0.9)
          * on (instance, guid, port) group_left (switch, uplink, uplink_port)
          infiniband_switch_uplink_info{uplink_type="SW"}
        for: 30m
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.switch }}:{{ $labels.port }} to {{ $labels.uplink }}
            is {{ $value | humanizePercentage }} full
          description: "If its sibling links are idle, check the routing."

  - name: perfmgr
    rules:
      # The long range keeps it firing after a dead daemon's series have gone.
      - alert: PerfmgrNotRecording
        expr: >-
          time() - max_over_time(perfmgr_last_sweep_timestamp_seconds[1d])
          > 3 * max_over_time(perfmgr_interval_seconds[1d]) + 120
        labels:
          severity: critical
        annotations:
          summary: "No sweep from {{ $labels.instance }} for {{ $value | humanizeDuration }}"
          description: "The fabric is not being watched. See `journalctl -u perfmgrd` there."

      - alert: PerfmgrPortsUnread
        expr: 1 - perfmgr_ports_read / perfmgr_ports_planned > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot read {{ $value | humanizePercentage }} of its ports"
          description: "`perfmgr-query status` shows the timeouts and the silent devices."

      - alert: PerfmgrCommitsFailing
        expr: increase(perfmgr_commit_failures_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot store its sweeps"
          description: "Check the disk that holds the database. Counts are kept, but not their times."

      # The daemon raises this as an incident too.
      - alert: PerfmgrRemoteWriteBehind
        expr: >-
          perfmgr_last_sweep_timestamp_seconds - perfmgr_remote_write_sent_timestamp_seconds
          > 600 + perfmgr_interval_seconds
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Remote write from {{ $labels.instance }} is {{ $value | humanizeDuration }} behind"
          description: "The samples wait in its database. Its log says what the receiver answers."

      - alert: PerfmgrRemoteWriteRefused
        expr: increase(perfmgr_remote_write_refused_samples_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "The receiver refuses samples from {{ $labels.instance }}"
          description: "The daemon's log has the reason; a limit on series or on their age is usual."
