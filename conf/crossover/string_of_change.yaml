# One cut between the outermost differences, so that both children are new.
name: string_of_change
