# Simulation-based calibration of the published method's Stan program (Talts and others, 2018).
# Each data set has its own parameters, drawn from the priors that the fit then uses.
design:
  kind: published
  subjects: 6
  duration: 4min
  observers: [A, B, C]
  pairs: [[A, B], [A, C]]
interval: 20s
model:
  method: published
  knots: 3
  priors:
    alpha: {mean: 0, sd: 0.3}
    beta: {mean: 0, sd: 0.15}
    coefficients:
      alpha_1: {mean: 0, sd: 0.1}
      beta_1: {mean: 0.9, sd: 0.2}
    tau_M: {sd: 0.4, upper: 1}
    tau_K: {sd: 0.25, upper: 0.7}
    tau_S: {sd: 0.1, upper: 0.3}
    rho_M: {a: 4, b: 6}
    rho_K: {a: 3, b: 7}
sampler: {engine: stan, chains: 2, warmup: 50, iterations: 250, adapt_delta: 0.8}
data_sets: 1600
expect:
  # Twelve tests, so a right program fails about once in a hundred seeds.
  - {measure: rank_p, at_least: 0.001}
  - {measure: rhat, at_most: 1.1}
  - {measure: failed, at_most: 0}
