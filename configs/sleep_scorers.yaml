# Wake as five scorers find it in 80 nights, of healthy sleepers (dodh) and of people with apnoea (dodo).
#
# Each scorer's hypnograms are JSON lists under scorers/ in
# https://github.com/Dreem-Organization/dreem-learning-evaluation. Join them into a table with a row for each 30 s epoch,
# and the columns subject, time (seconds), cohort (dodh or dodo) and scorer_1 to scorer_5 (0 wake, 1 to 4 sleep,
# -1 not scored).
# Then: kappa fit configs/sleep_scorers.yaml --set data.file=/path/to/your.csv --out runs/sleep_scorers
note: "Data: Guillot et al. 2020, IEEE TNSRE 28(9) (MIT licence). They are not distributed with kappa."
data:
  file: ../../shared/data/sleep_scorers.csv.gz
  subject: subject
  time: time
  state: wake
  positive: [0]
  negative: [1, 2, 3, 4]   # the stages of sleep
  missing: [-1]            # not scored
pairs:
  - [scorer_1, scorer_2]
  - [scorer_1, scorer_3]
  - [scorer_1, scorer_4]
  - [scorer_1, scorer_5]
interval: 5min
model:
  # Scorer 4 behaves differently in the two cohorts, so each scorer and pair gets its own cohort effect.
  marginal: cohort * observer
  agreement: cohort * pair
