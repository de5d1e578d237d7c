package stage

import "stageload/shards"

// AssumeHorizon makes this process go by a horizon, unless it knows a later one. It writes nothing.
func (s *Stage) AssumeHorizon(horizon shards.Day) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.assumed = max(s.assumed, horizon)
}

func (s *Stage) assumedHorizon() shards.Day {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.assumed
}

// HorizonFor returns the horizon of a batch that is to follow a summary. One that starts the stage anew inherits none.
func (s *Stage) HorizonFor(sum *Summary, spec Spec) shards.Day {
	horizon := sum.Removals.Horizon
	if spec.ID != sum.Spec.ID {
		horizon = s.assumedHorizon()
	}
	if horizon == 0 || spec.Layout.PartitionBy == "" {
		return 0
	}
	return spec.Layout.PartitionBy.Period(horizon)
}
