// Agreement over time in intensive longitudinal data, after Vanbelle and Lesaffre
// (Statistical Modelling, doi 10.1177/1471082X211034002). Written by kappa 0.2.0.
//
//   probit(pi) = X_M alpha + R_M c_s + gamma[subject]
//   atanh(kappa) = X_K beta + delta[subject] + delta_P[pair, recording]
//   nu = (1 - kappa) Qe, with Qe = pi_a (1 - pi_b) + pi_b (1 - pi_a)
//   c ~ Binomial(n, pi), to the power 1 / D_M
//   u ~ Binomial(m, nu), to the power 1 / D_K
//   c_s ~ Normal(0, tau2_S)
//   gamma ~ Normal(0, tau2_M)
//   delta ~ Normal(0, tau2_K)
//   delta_P ~ Normal(0, tau2_P)
//
// A row of the marginal part (M) is one observer in one interval of one recording: c of its n epochs
// are positive. A row of the agreement part (K) is one pair there: u of its m epochs disagree.
// Rows that differ only in their recording share a pattern, that is, a row of X and of R.
//
// Method: robust. D is the counts' long-run dispersion. The calibration by the jackknife happens outside
// this program, in `kappa fit`: from these draws alone, intervals can be too narrow and beta[1] a little low.
//
// The sampler moves in z, which a pilot fit makes nearly standard normal. This is a change of variables
// with its Jacobian, so the posterior is that of the model above, however poor the pilot.
// `kappa render --plain` writes the same model without it.
data {
  int<lower=1> N, pair_recordings, pairs;  // N subjects

  // The marginal part
  int<lower=1> rows_M, patterns_M, terms_M, knots_M;
  vector<lower=0>[rows_M] c, n, D_M;
  array[rows_M] int<lower=1, upper=N> subject_M;
  array[rows_M] int<lower=1, upper=patterns_M> pattern_M;
  matrix[patterns_M, terms_M] X_M;
  matrix[patterns_M, knots_M] R_M;  // thin-plate spline basis

  // The agreement part
  int<lower=1> rows_K, patterns_K, terms_K;
  vector<lower=0>[rows_K] u, m, D_K;
  array[rows_K] int<lower=1, upper=N> subject_K;
  array[rows_K] int<lower=1, upper=pair_recordings> pair_recording_K;
  array[rows_K] int<lower=1, upper=patterns_K> pattern_K;
  array[rows_K] int<lower=1, upper=rows_M> row_a, row_b;  // the marginal rows of the pair's observers
  matrix[patterns_K, terms_K] X_K;

  // Priors
  vector[terms_M] alpha_mean, alpha_sd;
  vector[terms_K] beta_mean, beta_sd;
  real<lower=0> tau_S_upper, tau_M_upper, tau_K_upper, tau_P_upper;
  real<lower=0> tau_S_sd, tau_M_sd, tau_K_sd, tau_P_sd;
  array[pair_recordings] int<lower=1, upper=pairs> pair_of_delta_P;

  // Rows are sorted: so many have all of their trials as hits, some hit, and any trial
  int<lower=0, upper=rows_M> all_M, some_M, tried_M;
  int<lower=0, upper=rows_K> all_K, some_K, tried_K;

  // The pilot fit, for x = splines and fixed coefficients (which all subjects share), then the other effects
  int<lower=1> unknowns, shared, taus, entries;
  int<lower=0, upper=unknowns> alpha_at, beta_at, c_s_at, gamma_at, delta_at, delta_P_at;  // where each begins in x
  int<lower=0, upper=taus> tau_S_at, tau_M_at, tau_K_at, tau_P_at;
  array[taus, 7] real tau_map;
  vector[taus] tau_pilot, tau_limit;
  array[unknowns] int<lower=1, upper=taus + 1> tau_of;  // taus + 1 for a fixed coefficient
  matrix[shared, shared] axes;
  vector[unknowns] h;  // each element's information, with the later ones integrated out
  matrix[unknowns, taus + 1] share;  // of 1 / h, from each tau's effects and from the data
  vector[entries] H;  // its pull from each earlier element and from a constant, as sparse rows
  array[entries] int<lower=1, upper=unknowns + 1> H_column;
  array[unknowns + 1] int<lower=1, upper=entries + 1> H_start;
  vector<lower=0>[unknowns] pace;  // its share of the sampler's step
}

transformed data {
  vector[some_M] hits_M = (c ./ D_M)[:some_M];
  vector[tried_M - all_M] misses_M = ((n - c) ./ D_M)[all_M + 1:tried_M];
  vector[some_K] hits_K = (u ./ D_K)[:some_K];
  vector[tried_K - all_K] misses_K = ((m - u) ./ D_K)[all_K + 1:tried_K];
}

parameters {
  vector<multiplier=pace>[unknowns] z;
  vector[taus] z_tau;
}

transformed parameters {
  vector[terms_M] alpha;
  vector[terms_K] beta;
  vector[knots_M] c_s;
  real tau_S;
  vector[N] gamma;
  real tau_M;
  vector[N] delta;
  real tau_K;
  vector[pair_recordings] delta_P;
  vector[pairs] tau_P;
  {
    vector[taus] tau;
    for (t in 1:taus) {  // a broken line with rounded corners, shaped to the pilot's posterior of this tau
      real line = tau_map[t, 1] + tau_map[t, 2] * z_tau[t], slope = tau_map[t, 2];
      for (corner in -2:2) {
        line += tau_map[t, corner + 5] * log1p_exp(3 * (z_tau[t] - corner)) / 3;
        slope += tau_map[t, corner + 5] * inv_logit(3 * (z_tau[t] - corner));
      }
      tau[t] = tau_limit[t] * inv_logit(line);
      jacobian += log(slope) + log(tau[t]) - log1p_exp(line);
    }
    vector[unknowns] loose = share * append_row(square(tau ./ tau_pilot), 1);
    vector[unknowns] s = inv_sqrt(h ./ loose + append_row(inv_square(tau), 0)[tau_of]);
    vector[unknowns + 1] x = append_row(z, 1);
    for (j in 1:unknowns) {  // each follows the pilot's normal for it, given all before it
      int from = H_start[j], to = H_start[j + 1] - 1;
      x[j] = s[j] * (s[j] * dot_product(H[from:to], x[H_column[from:to]]) / loose[j] + z[j]);
    }
    x[:shared] = axes * x[:shared];
    jacobian += sum(log(s));

    alpha = segment(x, alpha_at + 1, terms_M);
    beta = segment(x, beta_at + 1, terms_K);
    c_s = segment(x, c_s_at + 1, knots_M);
    tau_S = tau[tau_S_at + 1];
    gamma = segment(x, gamma_at + 1, N);
    tau_M = tau[tau_M_at + 1];
    delta = segment(x, delta_at + 1, N);
    tau_K = tau[tau_K_at + 1];
    delta_P = segment(x, delta_P_at + 1, pair_recordings);
    tau_P = segment(tau, tau_P_at + 1, pairs);
  }
}

model {
  alpha ~ normal(alpha_mean, alpha_sd);
  beta ~ normal(beta_mean, beta_sd);
  c_s ~ normal(0, tau_S);
  gamma ~ normal(0, tau_M);
  delta ~ normal(0, tau_K);
  delta_P ~ normal(0, tau_P[pair_of_delta_P]);
  tau_S ~ normal(0, tau_S_sd);
  tau_M ~ normal(0, tau_M_sd);
  tau_K ~ normal(0, tau_K_sd);
  tau_P ~ normal(0, tau_P_sd);
  target += log_inv_logit(5 * (min(X_K * beta) + 1));  // no typical kappa is near -1

  // Copying into new vectors lets stanc --O1 keep the long ones below in its fast layout.
  vector[patterns_M] by_pattern_M = rep_vector(0, patterns_M);
  by_pattern_M += X_M * alpha + R_M * c_s;
  vector[N] by_subject_M = rep_vector(0, N);
  by_subject_M += gamma;
  vector[rows_M] eta = by_pattern_M[pattern_M] + by_subject_M[subject_M];
  vector[patterns_K] by_pattern_K = rep_vector(0, patterns_K);
  by_pattern_K += X_K * beta;
  vector[N] by_subject_K = rep_vector(0, N);
  by_subject_K += delta;
  vector[pair_recordings] by_pair_recording_K = rep_vector(0, pair_recordings);
  by_pair_recording_K += delta_P;
  vector[rows_K] zeta = by_pattern_K[pattern_K] + by_subject_K[subject_K] + by_pair_recording_K[pair_recording_K];
  vector[rows_M] pi = Phi(eta);
  vector[rows_K] pi_a = pi[row_a];
  vector[rows_K] Qe = pi_a + pi[row_b] .* (1 - 2 * pi_a);
  vector[rows_K] nu = 2 * inv_logit(-2 * zeta) .* Qe;  // 1 - tanh(x) = 2 logistic(-2x)
  vector[rows_K] slack = 1 - nu;
  if (sum(abs(slack) - slack) > 0) {  // as max(nu) > 1, which would lose the fast layout
    reject("nu exceeds 1, where the model has no density");
  }

  // k log(p) + (n - k) log(1 - p), over D. Most intervals are all or nothing, and need only one term.
  vector[tried_M - all_M] not_pi = 1 - pi[all_M + 1:tried_M];
  target += dot_product(hits_M, log(pi[:some_M])) + dot_product(misses_M, log(not_pi));
  target += dot_product(hits_K, log(nu[:some_K])) + dot_product(misses_K, log(slack[all_K + 1:]));
}

generated quantities {
  real tau2_S = square(tau_S);
  real tau2_M = square(tau_M);
  real tau2_K = square(tau_K);
  vector[pairs] tau2_P = square(tau_P);
}
