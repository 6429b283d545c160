# The tables and figures of Mühlenbein and Zimmermann.
name: passage_paper
