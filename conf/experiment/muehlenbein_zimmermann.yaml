# @package _global_
# Tables 1 to 5 and Figures 1 and 2 of Mühlenbein and Zimmermann, with measured VNS and UMDA beside them.
defaults:
  - override /task: passage_paper
