// Agreement over time in binary intensive longitudinal data, after Vanbelle and Lesaffre
// (Statistical Modelling, doi 10.1177/1471082X211034002). Written by kappa 0.1.0.
//
// Method: published. The counts of each interval are beta-binomial, as in the paper.
//
//   logit(pi) = X_M alpha + R_M c_s + gamma[subject]
//   cloglog(kappa) = X_K beta + R_K c_sK + delta[subject]
//   nu = (1 - kappa) Qe, with Qe = pi_a (1 - pi_b) + pi_b (1 - pi_a)
//
// A row of the marginal part (M) is one observer in one interval of one subject: c of its n epochs
// are positive. A row of the agreement part (K) is one pair there: u of its m epochs disagree.
// Rows that differ only in their subject share a pattern, that is, a row of X and of R.
//
// The sampler moves in z, which a pilot fit's normal approximation makes nearly standard normal. This is
// a change of variables with its Jacobian, so the posterior is that of the model block, however poor the
// approximation. `kappa render --plain` writes the same model without it.

functions {
  // A tau from its z, and log |dtau/dz| but for a constant. The map is a broken line with rounded corners.
  // Sharing a name keeps stanc --O1 from inlining these two, which would double the time to compile.
  tuple(real, real) unwhiten(real z, data array[] real map, data real limit) {
    real line = map[1] + map[2] * z, slope = map[2];
    for (corner in -2:2) {
      line += map[corner + 5] * log1p_exp(3 * (z - corner)) / 3;
      slope += map[corner + 5] * inv_logit(3 * (z - corner));
    }
    real share = inv_logit(line);
    return (limit * share, log(share * (1 - share) * slope));
  }

  // x = C'^-1 (C^-1 r + z), where C C' = H + the priors' precision. Returns theta, gamma, delta and log |dx/dz|.
  // Subjects come first in the factor, each with a block ((a, 0), (b, d)). Below theta's own block is a
  // last row that becomes C^-1 r. The factor is written out, as Stan's routines are slow to compile.
  tuple(vector, vector, vector, real) unwhiten(
      vector z_theta, vector z_gamma, vector z_delta, array[] real tau,
      data matrix Hr_theta, data matrix Hr_subject, data matrix products,
      data vector H_gamma, data vector H_gamma_delta, data vector H_delta,
      data vector fixed_precision, data array[] int spline) {
    int N = rows(z_gamma), G = rows(z_theta);
    vector[N] a, b, d;
    vector[3 * N] inverse_blocks;
    real log_jacobian = 0;
    for (i in 1:N) {
      a[i] = sqrt(H_gamma[i] + inv_square(tau[1]));
      b[i] = H_gamma_delta[i] / a[i];
      d[i] = sqrt(H_delta[i] + inv_square(tau[2]) - square(b[i]));
      inverse_blocks[2 * N + i] = inv_square(d[i]);
      inverse_blocks[N + i] = -b[i] / a[i] * inverse_blocks[2 * N + i];
      inverse_blocks[i] = (1 / a[i] - b[i] * inverse_blocks[N + i]) / a[i];
      log_jacobian -= log(a[i] * d[i]);
    }
    vector[rows(products)] absorbed = products * inverse_blocks;  // what the subjects take from H and r
    matrix[G + 1, G] C = rep_matrix(0, G + 1, G);
    int at = 0;
    for (h in 1:G) {
      for (g in h:(G + 1)) {
        at += 1;
        real entry = Hr_theta[g, h] - absorbed[at] - dot_product(C[g, :h - 1], C[h, :h - 1]);
        C[g, h] = h < g ? entry / C[h, h] : sqrt(entry + (spline[g] ? inv_square(tau[spline[g]]) : fixed_precision[g]));
      }
      log_jacobian -= log(C[h, h]);
    }
    vector[G + 1] x = rep_vector(0, G + 1);  // -theta, and then 1
    x[G + 1] = 1;
    vector[G] theta;
    for (h in 1:G) {
      int g = G + 1 - h;
      theta[g] = (z_theta[g] + dot_product(C[:, g], x)) / C[g, g];
      x[g] = -theta[g];
    }
    vector[2 * N] pull = Hr_subject * x;
    vector[N] gamma, delta;
    for (i in 1:N) {
      delta[i] = ((pull[N + i] - b[i] * pull[i] / a[i]) / d[i] + z_delta[i]) / d[i];
      gamma[i] = (pull[i] / a[i] + z_gamma[i] - b[i] * delta[i]) / a[i];
    }
    return (theta, gamma, delta, log_jacobian);
  }
}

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
  real<lower=0> rho_M_a, rho_M_b;  // beta prior; 1 and 1 make it uniform
  int<lower=1> slopes_M;
  matrix[patterns_M, slopes_M] W_M;  // covariates of logit(rho)
  vector[slopes_M] rho_M_slope_sd;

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
  real<lower=0> rho_K_a, rho_K_b;  // beta prior; 1 and 1 make it uniform
  int<lower=1> slopes_K;
  matrix[patterns_K, slopes_K] W_K;  // covariates of logit(rho)
  vector[slopes_K] rho_K_slope_sd;

  // Half-normal priors on tau_M, tau_K, tau_S and tau_SK, cut off at tau_upper; precision 0 is uniform
  vector<lower=0>[4] tau_precision, tau_upper;

  // The pilot's log likelihood, r'x - x'Hx / 2, in x = (theta, gamma, delta). Theta lists the marginal
  // part's spline, alpha and logit rho_M, and then the same for the agreement part.
  int<lower=1> G;
  matrix[G + 1, G] Hr_theta;  // theta's block of H, and its r as a last row
  matrix[2 * N, G + 1] Hr_subject;  // H of each gamma, then each delta, against theta; their r as a last column
  vector[N] H_gamma, H_gamma_delta, H_delta;
  vector<lower=0>[G] fixed_precision;  // of theta's priors; 0 for the splines
  array[G] int<lower=0, upper=4> spline;  // which tau is the prior SD of a spline coefficient, or 0
  array[knots_M] int<lower=1, upper=G> at_c_s;
  array[knots_K] int<lower=1, upper=G> at_c_sK;
  array[terms_M] int<lower=1, upper=G> at_alpha;
  array[terms_K] int<lower=1, upper=G> at_beta;
  int<lower=1, upper=G> at_rho_M;
  array[slopes_M] int<lower=1, upper=G> at_rho_M_slope;
  int<lower=1, upper=G> at_rho_K;
  array[slopes_K] int<lower=1, upper=G> at_rho_K_slope;
  array[4, 7] real tau_map;  // shaped to the pilot's posterior of each tau
}

transformed data {
  int splines_M = knots_M > 0;
  int splines_K = knots_K > 0;
  vector[some_M] hits_M = c[:some_M];
  vector[rows_M - all_M] misses_M = (n - c)[all_M + 1:];
  vector[some_K] hits_K = u[:some_K];
  vector[rows_K - all_K] misses_K = (m - u)[all_K + 1:];

  // For each two columns of Hr_subject, the products that each subject's inverse block multiplies
  matrix[(G * (G + 3)) %/% 2, 3 * N] products;
  {
    int at = 0;
    for (h in 1:G) {
      for (g in h:(G + 1)) {
        at += 1;
        for (i in 1:N) {
          products[at, i] = Hr_subject[i, g] * Hr_subject[i, h];
          products[at, N + i] = Hr_subject[i, g] * Hr_subject[N + i, h] + Hr_subject[N + i, g] * Hr_subject[i, h];
          products[at, 2 * N + i] = Hr_subject[N + i, g] * Hr_subject[N + i, h];
        }
      }
    }
  }
}

parameters {
  vector[G] z_theta;
  vector[N] z_gamma, z_delta;
  array[2 + splines_M + splines_K] real z_tau;
}

transformed parameters {
  real tau_M, tau_K;
  array[splines_M] real tau_S;
  array[splines_K] real tau_SK;
  vector[G] theta;
  vector[N] gamma, delta;
  {
    real log_jacobian;
    array[4] real tau = rep_array(1.0, 4);
    for (j in 1:size(z_tau)) {
      int k = j + (j == 3 && !splines_M);
      (tau[k], log_jacobian) = unwhiten(z_tau[j], tau_map[k], tau_upper[k]);
      jacobian += log_jacobian;
    }
    tau_M = tau[1];
    tau_K = tau[2];
    tau_S = rep_array(tau[3], splines_M);
    tau_SK = rep_array(tau[4], splines_K);
    (theta, gamma, delta, log_jacobian) = unwhiten(
        z_theta, z_gamma, z_delta, tau, Hr_theta, Hr_subject, products, H_gamma, H_gamma_delta, H_delta,
        fixed_precision, spline);
    jacobian += log_jacobian;
  }
  vector[terms_M] alpha = theta[at_alpha];
  vector[terms_K] beta = theta[at_beta];
  vector[knots_M] c_s = theta[at_c_s] + alpha[1];
  vector[knots_K] c_sK = theta[at_c_sK];
  real rho_M = inv_logit(theta[at_rho_M]);
  jacobian += log(rho_M) + log1m(rho_M);
  vector[slopes_M] rho_M_slope = theta[at_rho_M_slope];
  real rho_K = inv_logit(theta[at_rho_K]);
  jacobian += log(rho_K) + log1m(rho_K);
  vector[slopes_K] rho_K_slope = theta[at_rho_K_slope];
}

model {
  alpha ~ normal(alpha_mean, alpha_sd);
  beta ~ normal(beta_mean, beta_sd);
  gamma ~ normal(0, tau_M);
  delta ~ normal(0, tau_K);
  target += -0.5 * (tau_precision[1] * tau_M^2 + tau_precision[2] * tau_K^2);
  if (splines_M) {
    c_s ~ normal(alpha[1], tau_S[1]);  // the intercept enters here, and its column of X_M is zero
    target += -0.5 * tau_precision[3] * tau_S[1]^2;
  }
  if (splines_K) {
    c_sK ~ normal(0, tau_SK[1]);
    target += -0.5 * tau_precision[4] * tau_SK[1]^2;
  }
  rho_M ~ beta(rho_M_a, rho_M_b);
  rho_M_slope ~ normal(0, rho_M_slope_sd);
  rho_K ~ beta(rho_K_a, rho_K_b);
  rho_K_slope ~ normal(0, rho_K_slope_sd);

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

  // With f = (1 - rho) / rho, a = p f and b = (1 - p) f, the log probability of k under BetaBinomial(n, a, b)
  // is, but for a constant, L(a, k) + L(b, n - k) - L(f, n), where L(x, k) = lgamma(x + k) - lgamma(x).
  // Most intervals are all or nothing, and L(x, 0) = 0.
  if (logit(rho_M) + min(W_M * rho_M_slope) < -20) reject("rho_M is so near 0 that L would be rounding error");
  vector[rows_M] f_M = rep_vector(1 / rho_M - 1, rows_M);
  f_M .*= exp(-W_M * rho_M_slope)[pattern_M];
  target += sum(lgamma(f_M) - lgamma(f_M + n));
  vector[rows_M] a_M = f_M .* pi;
  vector[rows_M - all_M] b_M = f_M[all_M + 1:] - a_M[all_M + 1:];
  target += sum(lgamma(a_M[:some_M] + hits_M) - lgamma(a_M[:some_M]))
            + sum(lgamma(b_M + misses_M) - lgamma(b_M));
  if (logit(rho_K) + min(W_K * rho_K_slope) < -20) reject("rho_K is so near 0 that L would be rounding error");
  vector[rows_K] f_K = rep_vector(1 / rho_K - 1, rows_K);
  f_K .*= exp(-W_K * rho_K_slope)[pattern_K];
  target += sum(lgamma(f_K) - lgamma(f_K + m));
  vector[rows_K] a_K = f_K .* nu;
  vector[rows_K - all_K] b_K = f_K[all_K + 1:] - a_K[all_K + 1:];
  target += sum(lgamma(a_K[:some_K] + hits_K) - lgamma(a_K[:some_K]))
            + sum(lgamma(b_K + misses_K) - lgamma(b_K));
}

generated quantities {
  real tau2_M = tau_M^2;
  real tau2_K = tau_K^2;
  array[splines_M] real tau2_S = square(tau_S);
  array[splines_K] real tau2_SK = square(tau_SK);
}
