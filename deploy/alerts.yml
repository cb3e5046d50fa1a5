# Prometheus rules for the /metrics of `trawl serve`. Every server of a crawl reports the same
# figures, so each rule takes their maximum and fires once.
groups:
  - name: trawl
    rules:
      # A queue stops growing at max-backlog, so one that stays near its peak counts too.
      - alert: TrawlQueueGrowing
        expr: |
          max by (crawl, queue) (trawl_queue_length{queue=~"parse|update"}) > 100
          and on (crawl, queue) trawl_queue_length >= 0.9 * max_over_time(trawl_queue_length[10m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The {{ $labels.queue }} queue of {{ $labels.crawl }} is growing or full: add {{ $labels.queue }}rs."

      - alert: TrawlStageHasNoWorker
        expr: |
          max by (crawl, role) (trawl_workers) == 0
          and on (crawl) trawl_state{state="running"} == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.crawl }} has work, but no {{ $labels.role }} is running."

      - alert: TrawlDeadJobsRising
        expr: max by (crawl) (increase(trawl_jobs_dead_total[15m])) > 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Jobs of {{ $labels.crawl }} keep dying: trawl status names the causes."

      - alert: TrawlDeadlineAtRisk
        expr: max by (crawl) (trawl_deadline_at_risk) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "This round of {{ $labels.crawl }} is expected to miss its deadline."

      - alert: TrawlHalted
        expr: max by (crawl) (trawl_halts) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.crawl }} has paused itself or a host: trawl status says why."

      - alert: TrawlRedisNearlyFull
        expr: max by (crawl) (trawl_redis_used_bytes / (trawl_redis_limit_bytes > 0)) > 0.8
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The Redis of {{ $labels.crawl }} is near its maxmemory."

      - alert: TrawlOriginDown
        expr: max by (crawl) (trawl_down_origins) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.crawl }} waits for a site that is down or blocks it: trawl status names the site."

      # A round that begins on schedule resets these figures, so the alert does not wait for the end.
      - alert: TrawlIncomplete
        expr: max by (crawl) (trawl_missing_pages + trawl_capped_links + trawl_partial_pages) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "This round of {{ $labels.crawl }} lacks pages: trawl status says which."

      - alert: TrawlRenderersBehind
        expr: max by (crawl) (avg_over_time(trawl_queue_length{queue="render"}[10m])) > 100
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Pages of {{ $labels.crawl }} keep waiting for a browser: add renderers, or raise --tabs."

      # The series begins with the first such error, which increase() alone would not see.
      - alert: TrawlFilesFailing
        expr: |
          max by (crawl) (
            increase(trawl_errors_total{error="file"}[15m]) > 0
            or (trawl_errors_total{error="file"} unless trawl_errors_total{error="file"} offset 15m)
          )
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.crawl }} cannot save some files: check the disk, --files and max-file."
