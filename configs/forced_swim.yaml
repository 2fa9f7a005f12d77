# Floating in the forced swim test: ten videos, coded in bouts by four raters and read as exported.
# Data: Sturman et al. 2020, Neuropsychopharmacology (GPL-3). They are not distributed with kappa.
#
# The labels are data/FST/Lables/AllFSTLables.csv (so spelt) in https://github.com/ETHZ-INS/DLCAnalyzer. It has a row for
# each bout, and the columns ID (the video), Experimenter, type (the behaviour), from and to (seconds).
# The pairs below call the raters R1 to R4, so with the published names:
#   kappa fit configs/forced_swim.yaml --set data.file=/path/to/AllFSTLables.csv --set pairs=all --out runs/forced_swim
data:
  file: ../../shared/data/forced_swim_bouts.csv
  shape: bouts
  subject: ID
  observer: Experimenter
  rating: type
  start: from
  end: to
  positive: [Floating]
  ignore: [_DEFAULT]
  uncoded: negative
  window:
    markers: [Start_End, Start/End, StartEnd]
  epoch: 0.2s
  origin: first_shared
pairs:
  - [R1, R2]
  - [R2, R4]
  - [R2, R3]
interval: 30s
model:
  knots: 4
