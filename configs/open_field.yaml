# An ethogram in the open field: twenty videos of ten minutes, coded in bouts by three raters and read as exported.
#
# The labels are data/OFT/Labels/AllLabDataOFT_final.csv in https://github.com/ETHZ-INS/DLCAnalyzer. It has a row for
# each bout, and the columns ID (the video), Experimenter, type (the behaviour), from and to (seconds). Then:
#   kappa fit configs/open_field.yaml --set data.file=/path/to/AllLabDataOFT_final.csv --out runs/open_field
note: "Data: Sturman et al. 2020, Neuropsychopharmacology (GPL-3). They are not distributed with kappa."
data:
  file: ../../shared/data/open_field_bouts.csv
  shape: bouts
  subject: ID
  observer: Experimenter
  rating: type
  start: from
  end: to
  categories:
    Supported: [Supported]       # rearing against a wall
    Unsupported: [Unsupported]   # rearing in the open
    Grooming: [Grooming]
    Jumping: [Jumping]
    Other: []
  uncoded: Other
  ignore: [StartEnd, Start/End, _DEFAULT]
  window: {start: 0, end: 10min}
  epoch: 0.2s
pairs: all
interval: 30s
model:
  knots: 4
