kind: module
name: car-accident-extension
illustrative: true
description: Illustrative only. Adds one hypothesis and one indicator to car-accident.
hypotheses:
  - id: driver-pulled
    label: The driver pulled the handbrake of the moving car
    alternative_to: passenger-pulled
indicators:
  - id: driver-drunk
    label: The driver had drunk alcohol
    category: People/Alcohol
    links:
      speeding: {if_true: 0.4, if_false: 0.15}
      driver-pulled: {if_true: 0.6, if_false: 0.2}
  - id: testimony
    links:
      driver-pulled: {if_true: even, if_false: 0.4}
  - id: handbrake
    links:
      driver-pulled: {if_true: almost certain, if_false: 0.3}
  - id: yaw-marks
    links:
      driver-pulled: {if_true: 0.8, if_false: 0.5}
  - id: skid-marks
    links:
      driver-pulled: {if_true: 0.6, if_false: 0.3}
