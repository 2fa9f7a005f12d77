# Plain hypnograms, one stage a line and one file a night: do they agree on REM? The data are synthetic.
data:
  epoch: 30s
  state: REM
  sources:
    - file: psg/{subject}.txt
      observer_name: psg
      positive: [5]            # REM is 5 in some programs and 4 in others
      negative: [0, 1, 2, 3]
    - file: headband/{subject}.txt
      observer_name: headband
      positive: [REM]
      negative: [W, N1, N2, N3]
pairs: [[psg, headband]]
interval: 5min
model:
  knots: 4
