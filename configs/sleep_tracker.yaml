# Wake as a consumer sleep tracker finds it, against polysomnography: 14 nights of 30 s epochs.
#
# The data are the sample of https://github.com/SRI-human-sleep/sleep-trackers-performance, kept as
# tests/data/sample_data_sri.csv in https://github.com/raphaelvallat/yasa. The columns are subject, reference and device
# (0 wake, 1 light, 2 deep, 3 REM), and time in seconds. That file numbers its epochs instead, so:
#   kappa fit configs/sleep_tracker.yaml --set data.file=/path/to/sample_data_sri.csv \
#     --set data.time=epoch --set data.time_unit=30s --out runs/sleep_tracker
note: "Data: Menghini et al. 2021, Sleep 44(2), by way of YASA's test data. They are not distributed with kappa."
data:
  file: ../../shared/data/sleep_tracker.csv.gz
  subject: subject
  time: time
  state: wake
  positive: [0]
  negative: [1, 2, 3]   # light, deep and REM sleep
pairs:
  - [reference, device]
interval: 5min
