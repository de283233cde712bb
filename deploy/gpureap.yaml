# gpureap's configuration. As it stands it sets nothing: the service takes remote write on
# 127.0.0.1:9477 and only observes, and "serve --local" watches this machine and tells owners.
#
# To use a setting, take away the # that touches it. Paths are relative to this file. After a change:
# systemctl reload gpureap (or gpureap-local). Every key is in share/doc/gpureap/docs/reference.md.

# The zone of days and months. Set it before the first start: a ledger refuses another.
#timezone: Europe/Berlin

# Where samples come from, beside remote write and agents that push.
#telemetry:
#  - {prometheus: "http://prometheus.example.org:9090", cluster: east}
#  - {scrape: ["http://node[1-8].example.org:9400/metrics"], interval: 15s, cluster: west}

# Who says which job or pod holds which GPU.
#schedulers:
#  - kubernetes: {kubeconfig: kubeconfig, cluster: east}
#  - slurm: {cluster: west}

# With no scheduler, as at a colocation provider.
#leases:
#  - {tenant: acme, hosts: ["colo[01-08]"], from: 2026-01-01, to: 2027-01-01}

# Beyond loopback it needs a certificate, or "behind_proxy: true".
#server:
#  listen: 0.0.0.0:9477
#  tls_cert: site.crt
#  tls_key: site.key

# The built-in prices are only indicative.
#prices:
#  currency: USD
#  kwh: 0.107
#  pue: 1.3
#  gpu_hour: {H100: 2.80, default: 1.00}

# observe keeps the ledger; notify also tells owners; enforce also gets GPUs back.
#mode: notify

# Whose the workloads are. A tenant's mode outranks the one above.
#tenants:
#  acme: {accounts: [acme], namespaces: ["acme-*"], mode: observe}

# How owners are told.
#notices:
#  email: {server: "smtp://mail.example.org:587", from: gpureap@example.org}
#  addresses: {template: "{owner}@example.org", fallback: gpu-ops@example.org}

# A class decides how long idleness may last. The first rule that matches wins.
#classify:
#  - {partition: "dev*", class: dev}
#  - {namespace: "inference-*", class: serving}
#classes:
#  training: {suspect_after: 30m, zombie_after: 2h}

# In the mode enforce: the time from a warning to a stop. On a plain server, what cannot be
# suspended is stopped only if a signal is named.
#reclaim:
#  grace: 4h
#  processes: {suspend: true, signal: TERM}

# How long detail is kept. Daily sums and findings are kept for good.
#retention: 35d
