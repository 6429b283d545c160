# Regenerate the tables and figures of Mühlenbein and Zimmermann, with VNS and UMDA measured.
name: passage_paper
runs: 30 # Runs of VNS and of UMDA on each function.
