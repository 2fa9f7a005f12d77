# Five stages as two algorithms score them, against polysomnography, in 39 nights of 20 people.
#
# The nights are Sleep-EDF's SC4001 to SC4192, in whose names the last digit is the night and the two before it the
# person. Several algorithms' hypnograms of them are under results/sleep_edf in
# https://github.com/Dreem-Organization/dreem-learning-evaluation. Join two, and the recordings' own scoring, into a
# table with a row for each 30 s epoch, and the columns person, night, time (seconds), psg, algorithm_1 and
# algorithm_2 (0 wake, 1 to 3 for N1 to N3, 4 REM, -1 not scored).
# Then: kappa fit configs/sleep_nights.yaml --set data.file=/path/to/your.csv --out runs/sleep_nights
note: >-
  Data: Sleep-EDF (Kemp et al. 2000), with predictions from Guillot et al. 2020 (MIT licence).
  They are not distributed with kappa.
data:
  file: ../../shared/data/sleep_nights.csv.gz
  subject: person
  recording: night
  categories:
    Wake: [0]
    N1: [1]
    N2: [2]
    N3: [3]
    REM: [4]
  missing: [-1]   # not scored
pairs:
  - [psg, algorithm_1]
  - [psg, algorithm_2]
interval: 20min
