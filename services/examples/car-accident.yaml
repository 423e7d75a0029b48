kind: framework
name: car-accident
illustrative: true
description: >-
  Illustrative only. The hypotheses and indicators follow the car accident in van Gosliga and
  van de Voorde, Hypothesis Management Framework (2008). The probabilities are made up.
hypothesis: passenger-pulled
hypotheses:
  - id: speeding
    label: The accident was caused by speeding
  - id: passenger-pulled
    label: The passenger pulled the handbrake of the moving car
    alternative_to: speeding
indicators:
  - id: testimony
    label: Straight afterwards, the driver said that the passenger had pulled the handbrake
    category: People/Statements
    links:
      speeding: {if_true: 30%, if_false: 45%}
      passenger-pulled: {if_true: very likely, if_false: 1 in 10}
  - id: passenger-drunk
    label: The passenger had drunk alcohol
    category: People/Alcohol
    links:
      passenger-pulled: {if_true: likely, if_false: 30%}
  - id: handbrake
    label: The handbrake was found pulled
    category: Vehicle
    links:
      speeding: {if_true: 0.3, if_false: 0.5}
      passenger-pulled: {if_true: almost certain, if_false: 1 in 50}
  - id: yaw-marks
    label: Yaw marks of a sliding car
    category: Scene/Tyre marks
    links:
      speeding: {if_true: 0.8, if_false: 0.5}
      passenger-pulled: {if_true: 0.8, if_false: 0.5}
  - id: skid-marks
    label: Skid marks beyond the curve
    category: Scene/Tyre marks
    links:
      speeding: {if_true: unlikely, if_false: 0.55}
      passenger-pulled: {if_true: 0.7, if_false: 0.2}
sources:
  - id: party-guest
    label: A guest at the party
    indicators:
      passenger-drunk: {true_positive: 80%, false_positive: 20%}
