// Agreement over time in binary intensive longitudinal data, after Vanbelle and Lesaffre
// (Statistical Modelling, doi 10.1177/1471082X211034002). Written by kappa 0.1.0.
//
// Method: robust. The counts enter a binomial likelihood, tempered by their long-run dispersion.
// The calibration by the jackknife happens outside this program, in `kappa fit`: from these draws
// alone, intervals can be too narrow and beta[1] a little low.
//
//   logit(pi) = X_M alpha + R_M c_s + gamma[subject]
//   cloglog(kappa) = X_K beta + R_K c_sK + delta[subject]
//   nu = (1 - kappa) Qe, with Qe = pi_a (1 - pi_b) + pi_b (1 - pi_a)
//
// A row of the marginal part (M) is one observer in one interval of one subject: c of its n epochs
// are positive. A row of the agreement part (K) is one pair there: u of its m epochs disagree.
// Rows that differ only in their subject share a pattern, that is, a row of X and of R.

data {
  int<lower=1> N;  // subjects

  // The marginal part
  int<lower=1> rows_M, patterns_M, terms_M;
  int<lower=0> knots_M;
  vector<lower=0>[rows_M] c, n;
  int<lower=0, upper=rows_M> all_M, some_M;  // so many rows come first with c = n, and with c > 0
  array[rows_M] int<lower=1, upper=N> subject_M;
  array[rows_M] int<lower=1, upper=patterns_M> pattern_M;
  matrix[patterns_M, terms_M] X_M;
  matrix[patterns_M, knots_M] R_M;  // thin-plate spline basis
  vector[terms_M] alpha_mean, alpha_sd;  // normal priors
  real<lower=1> D_M;  // long-run dispersion

  // The agreement part
  int<lower=1> rows_K, patterns_K, terms_K;
  int<lower=0> knots_K;
  vector<lower=0>[rows_K] u, m;
  int<lower=0, upper=rows_K> all_K, some_K;  // so many rows come first with u = m, and with u > 0
  array[rows_K] int<lower=1, upper=N> subject_K;
  array[rows_K] int<lower=1, upper=patterns_K> pattern_K;
  array[rows_K] int<lower=1, upper=rows_M> row_a, row_b;  // the marginal rows of the pair's observers
  matrix[patterns_K, terms_K] X_K;
  matrix[patterns_K, knots_K] R_K;  // thin-plate spline basis
  vector[terms_K] beta_mean, beta_sd;  // normal priors
  real<lower=1> D_K;  // long-run dispersion

  // Half-normal priors on tau_M, tau_K, tau_S and tau_SK, cut off at tau_upper; precision 0 is uniform
  vector<lower=0>[4] tau_precision, tau_upper;

  // Rough posterior SDs. They only give the sampler a unit for each parameter.
  vector<lower=0>[terms_M] alpha_unit;
  vector<lower=0>[terms_K] beta_unit;
  real<lower=0> gamma_unit, delta_unit, c_s_unit, c_sK_unit;
}

transformed data {
  int splines_M = knots_M > 0;
  int splines_K = knots_K > 0;
  vector[some_M] hits_M = c[:some_M];
  vector[rows_M - all_M] misses_M = (n - c)[all_M + 1:];
  vector[some_K] hits_K = u[:some_K];
  vector[rows_K - all_K] misses_K = (m - u)[all_K + 1:];
}

parameters {
  real<lower=0, upper=tau_upper[1]> tau_M;
  real<lower=0, upper=tau_upper[2]> tau_K;
  array[splines_M] real<lower=0, upper=tau_upper[3]> tau_S;
  array[splines_K] real<lower=0, upper=tau_upper[4]> tau_SK;
  vector<multiplier=alpha_unit>[terms_M] alpha;
  vector<multiplier=beta_unit>[terms_K] beta;
  // These units shrink with their tau, so that a tau near zero makes no funnel.
  vector<multiplier=1 / hypot(1 / gamma_unit, 1 / tau_M)>[N] gamma;
  vector<multiplier=1 / hypot(1 / delta_unit, 1 / tau_K)>[N] delta;
  vector<multiplier=1 / hypot(1 / c_s_unit, 1 / prod(tau_S))>[knots_M] c_s;
  vector<multiplier=1 / hypot(1 / c_sK_unit, 1 / prod(tau_SK))>[knots_K] c_sK;
}

model {
  alpha ~ normal(alpha_mean, alpha_sd);
  beta ~ normal(beta_mean, beta_sd);
  gamma ~ normal(0, tau_M);
  delta ~ normal(0, tau_K);
  target += -0.5 * (tau_precision[1] * tau_M^2 + tau_precision[2] * tau_K^2);
  if (splines_M) {
    c_s ~ normal(0, tau_S[1]);
    target += -0.5 * tau_precision[3] * tau_S[1]^2;
  }
  if (splines_K) {
    c_sK ~ normal(0, tau_SK[1]);
    target += -0.5 * tau_precision[4] * tau_SK[1]^2;
  }

  // Adding to zeros lets stanc --O1 keep the long vectors below in its fast layout.
  vector[patterns_M] by_pattern_M = rep_vector(0, patterns_M);
  vector[N] by_subject_M = rep_vector(0, N);
  vector[patterns_K] by_pattern_K = rep_vector(0, patterns_K);
  vector[N] by_subject_K = rep_vector(0, N);
  by_pattern_M += X_M * alpha + R_M * c_s;
  by_pattern_K += X_K * beta + R_K * c_sK;
  by_subject_M += gamma;
  by_subject_K += delta;

  vector[rows_M] eta = by_pattern_M[pattern_M] + by_subject_M[subject_M];
  vector[rows_K] zeta = by_pattern_K[pattern_K] + by_subject_K[subject_K];
  vector[rows_M] pi = inv_logit(eta);
  vector[rows_K] pi_a = pi[row_a];
  vector[rows_K] Qe = pi_a + pi[row_b] .* (1 - 2 * pi_a);
  vector[rows_K] nu = exp(-exp(zeta)) .* Qe;
  vector[rows_K] slack = 1 - nu;
  if (sum(abs(slack) - slack) > 0) {  // as max(nu) > 1, which would lose the fast layout
    reject("nu exceeds 1, where the model has no density");
  }

  // k log(p) + (n - k) log(1 - p), tempered. Most intervals are all or nothing, and need only one term.
  vector[rows_M - all_M] not_pi = 1 - pi[all_M + 1:];
  target += (dot_product(hits_M, log(pi[:some_M])) + dot_product(misses_M, log(not_pi))) / D_M;
  target += (dot_product(hits_K, log(nu[:some_K])) + dot_product(misses_K, log(slack[all_K + 1:]))) / D_K;
}

generated quantities {
  real tau2_M = tau_M^2;
  real tau2_K = tau_K^2;
  array[splines_M] real tau2_S = square(tau_S);
  array[splines_K] real tau2_SK = square(tau_SK);
}
