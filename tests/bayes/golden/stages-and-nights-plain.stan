// Agreement over time in intensive longitudinal data, after Vanbelle and Lesaffre
// (Statistical Modelling, doi 10.1177/1471082X211034002). Written by kappa 0.2.0.
//
//   probit(hazard) = X_M alpha + R_M c_s + gamma[subject] + gamma_R[recording]
//   atanh(kappa) = X_K beta + delta[subject] + delta_R[recording] + delta_P[pair, recording]
//   pi[k] = hazard[k] (1 - hazard[1]) ... (1 - hazard[k - 1])
//   nu = (1 - kappa) Qe, with Qe = the sum over k and l of w[k, l] pi_a[k] pi_b[l]
//   c ~ Binomial(n, hazard), to the power 1 / D_M
//   u ~ Binomial(m, nu), to the power 1 / D_K
//   c_s ~ Normal(0, tau2_S)
//   gamma ~ Normal(0, tau2_M)
//   delta ~ Normal(0, tau2_K)
//   gamma_R ~ Normal(0, tau2_RM)
//   delta_R ~ Normal(0, tau2_RK)
//   delta_P ~ Normal(0, tau2_P)
//
// The categories are taken in steps. A row of the marginal part (M) is one step of one observer in one
// interval of one recording: of the n epochs that earlier steps left, c are in this step's category.
// Each step has coefficients and effects of its own, which follow one another in one vector.
// A row of the agreement part (K) is one pair there: the disagreements w of its m epochs add up to u.
// Rows that differ only in their recording share a pattern, that is, a row of X and of R.
//
// Method: robust. D is the counts' long-run dispersion. The calibration by the jackknife happens outside
// this program, in `kappa fit`: from these draws alone, intervals can be too narrow and beta[1] a little low.
data {
  int<lower=1> steps, N, recordings, pair_recordings, pairs;  // N subjects

  // The marginal part
  int<lower=1> rows_M, patterns_M, terms_M, knots_M;
  vector<lower=0>[rows_M] c, n, D_M;
  array[rows_M] int<lower=1, upper=steps * N> subject_M;
  array[rows_M] int<lower=1, upper=steps * recordings> recording_M;
  array[rows_M] int<lower=1, upper=steps * patterns_M> pattern_M;
  matrix[patterns_M, terms_M] X_M;
  matrix[patterns_M, knots_M] R_M;  // thin-plate spline basis

  // The agreement part
  int<lower=1> rows_K, patterns_K, terms_K;
  vector<lower=0>[rows_K] u, m, D_K;
  array[rows_K] int<lower=1, upper=N> subject_K;
  array[rows_K] int<lower=1, upper=recordings> recording_K;
  array[rows_K] int<lower=1, upper=pair_recordings> pair_recording_K;
  array[rows_K] int<lower=1, upper=patterns_K> pattern_K;
  array[steps, rows_K] int<lower=1, upper=rows_M> row_a, row_b;  // the marginal rows of the pair's observers
  matrix[steps + 1, steps + 1] w;  // how far two categories disagree
  matrix[patterns_K, terms_K] X_K;

  // Priors
  vector[steps * terms_M] alpha_mean, alpha_sd;
  vector[terms_K] beta_mean, beta_sd;
  real<lower=0> tau_S_upper, tau_M_upper, tau_K_upper, tau_RM_upper, tau_RK_upper, tau_P_upper;
  real<lower=0> tau_S_sd, tau_M_sd, tau_K_sd, tau_RM_sd, tau_RK_sd, tau_P_sd;
  array[steps * knots_M] int<lower=1, upper=steps> step_of_c_s;
  array[steps * N] int<lower=1, upper=steps> step_of_gamma;
  array[steps * recordings] int<lower=1, upper=steps> step_of_gamma_R;
  array[pair_recordings] int<lower=1, upper=pairs> pair_of_delta_P;

  // Rough posterior SDs. They only give the sampler a unit for each parameter.
  vector<lower=0>[steps * terms_M] alpha_unit;
  vector<lower=0>[terms_K] beta_unit;
  real<lower=0> c_s_unit, gamma_unit, delta_unit, gamma_R_unit, delta_R_unit, delta_P_unit;
}

parameters {
  vector<lower=0, upper=tau_S_upper>[steps] tau_S;
  vector<lower=0, upper=tau_M_upper>[steps] tau_M;
  real<lower=0, upper=tau_K_upper> tau_K;
  vector<lower=0, upper=tau_RM_upper>[steps] tau_RM;
  real<lower=0, upper=tau_RK_upper> tau_RK;
  vector<lower=0, upper=tau_P_upper>[pairs] tau_P;
  vector<multiplier=alpha_unit>[steps * terms_M] alpha;
  vector<multiplier=beta_unit>[terms_K] beta;
  // These units shrink with their tau, so that a tau near zero makes no funnel.
  vector<multiplier=inv_sqrt(c_s_unit^-2 + inv_square(tau_S[step_of_c_s]))>[steps * knots_M] c_s;
  vector<multiplier=inv_sqrt(gamma_unit^-2 + inv_square(tau_M[step_of_gamma]))>[steps * N] gamma;
  vector<multiplier=inv_sqrt(delta_unit^-2 + inv_square(tau_K))>[N] delta;
  vector<multiplier=inv_sqrt(gamma_R_unit^-2 + inv_square(tau_RM[step_of_gamma_R]))>[steps * recordings] gamma_R;
  vector<multiplier=inv_sqrt(delta_R_unit^-2 + inv_square(tau_RK))>[recordings] delta_R;
  vector<multiplier=inv_sqrt(delta_P_unit^-2 + inv_square(tau_P[pair_of_delta_P]))>[pair_recordings] delta_P;
}

model {
  alpha ~ normal(alpha_mean, alpha_sd);
  beta ~ normal(beta_mean, beta_sd);
  c_s ~ normal(0, tau_S[step_of_c_s]);
  gamma ~ normal(0, tau_M[step_of_gamma]);
  delta ~ normal(0, tau_K);
  gamma_R ~ normal(0, tau_RM[step_of_gamma_R]);
  delta_R ~ normal(0, tau_RK);
  delta_P ~ normal(0, tau_P[pair_of_delta_P]);
  tau_S ~ normal(0, tau_S_sd);
  tau_M ~ normal(0, tau_M_sd);
  tau_K ~ normal(0, tau_K_sd);
  tau_RM ~ normal(0, tau_RM_sd);
  tau_RK ~ normal(0, tau_RK_sd);
  tau_P ~ normal(0, tau_P_sd);
  target += log_inv_logit(5 * (min(X_K * beta) + 1));  // no typical kappa is near -1

  vector[rows_M] eta = (to_vector(X_M * to_matrix(alpha, terms_M, steps) + R_M * to_matrix(c_s, knots_M, steps)))[pattern_M] + gamma[subject_M] + gamma_R[recording_M];
  vector[rows_K] zeta = (X_K * beta)[pattern_K] + delta[subject_K] + delta_R[recording_K] + delta_P[pair_recording_K];
  vector[rows_M] hazard = Phi(eta);
  matrix[rows_K, steps + 1] pi_a = rep_matrix(1, rows_K, steps + 1), pi_b = rep_matrix(1, rows_K, steps + 1);
  for (k in 1:steps) {
    vector[rows_K] left_a = pi_a[:, k], taken_a = left_a .* hazard[row_a[k]];
    pi_a[:, k] = taken_a;
    pi_a[:, k + 1] = left_a - taken_a;
    vector[rows_K] left_b = pi_b[:, k], taken_b = left_b .* hazard[row_b[k]];
    pi_b[:, k] = taken_b;
    pi_b[:, k + 1] = left_b - taken_b;
  }
  vector[rows_K] Qe = rows_dot_product(pi_a * w, pi_b);
  vector[rows_K] kappa = tanh(zeta);
  vector[rows_K] nu = (1 - kappa) .* Qe;
  if (max(nu) > 1) reject("nu exceeds 1, where the model has no density");
  target += sum((lmultiply(c, hazard) + lmultiply(n - c, 1 - hazard)) ./ D_M);
  target += sum((lmultiply(u, nu) + lmultiply(m - u, 1 - nu)) ./ D_K);
}

generated quantities {
  vector[steps] tau2_S = square(tau_S);
  vector[steps] tau2_M = square(tau_M);
  real tau2_K = square(tau_K);
  vector[steps] tau2_RM = square(tau_RM);
  real tau2_RK = square(tau_RK);
  vector[pairs] tau2_P = square(tau_P);
}
