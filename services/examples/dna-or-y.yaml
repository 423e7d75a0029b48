kind: network
name: dna-or-y
illustrative: true
description: >-
  Illustrative only. A low-template mixed sample has enough material for a DNA profile or for a
  Y-haplotype, not both: the choice that Schneps, Overill and Lagnado (2018) describe. The
  probabilities are made up.
hypothesis: Source
samples: {swab: 1}
setups: {extraction: 80}
tests:
  - {id: Quantity, cost: 20, turnaround: 1, samples: {swab: 0.1}, setup: extraction}
  - {id: Profile, cost: 300, turnaround: 10, samples: {swab: 0.8}, setup: extraction}
  - {id: Y, cost: 200, turnaround: 7, samples: {swab: 0.8}, setup: extraction}
nodes:
  - id: Source
    label: The suspect left the male DNA
    states: [yes, no]
    table: [[0.3, 0.7]]
  - id: Male
    label: How much of the mixture is male
    states: [ample, trace]
    table: [[0.4, 0.6]]
  - id: Quantity
    label: Quantification of male DNA
    states: [high, low]
    parents: [Male]
    table: [[0.95, 0.05], [0.05, 0.95]]
  - id: Profile
    label: Mixed DNA profile
    states: [match, excluded, inconclusive]
    positive: match
    negative: excluded
    parents: [Source, Male]
    table:
      - [0.95, 0.001, 0.049]
      - [0.1, 0.01, 0.89]
      - [0.000001, 0.95, 0.049999]
      - [0.001, 0.109, 0.89]
  - id: Y
    label: Y-haplotype, which the suspect's male relatives share
    states: [match, excluded, inconclusive]
    positive: match
    negative: excluded
    parents: [Source, Male]
    table:
      - [0.97, 0.001, 0.029]
      - [0.8, 0.01, 0.19]
      - [0.08, 0.891, 0.029]
      - [0.07, 0.74, 0.19]
