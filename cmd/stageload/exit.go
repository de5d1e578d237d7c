package main

import (
	"errors"
	"slices"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/lines"
	"stageload/cmd/stageload/job/space"
	"stageload/cmd/stageload/monitor"
	"stageload/loadinfile"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/verify"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/transform"
	"stageload/transform/refresh"
	"stageload/transform/setup"
	"stageload/transform/source/find"
)

// exitCodes maps errors to exit codes; any other error is 1. If a failure has several causes, the first here decides.
var exitCodes = []struct {
	cause error
	code  int
}{
	{job.ErrUsage, 2},
	{setup.ErrSettings, 2},
	{find.ErrPattern, 2},
	{stage.ErrRefused, 3},
	{transform.ErrSetAside, 4},
	{transform.ErrNoRows, 4},
	{refresh.ErrUnclear, 4},
	{stage.ErrDamaged, 4},
	{conn.ErrBadRows, 4},
	{verify.ErrMismatch, 4},
	{loadinfile.ErrSpared, 4},
	{monitor.ErrNeedsPerson, 4},
	{lines.ErrLeftOut, 4},
}

const exitCodesHelp = `0 done; 1 failed or unfinished, try again; 2 wrong usage or job file; 3 refused before changing anything;
4 the data is at fault; 130, 143 stopped by a signal`

// precedence orders the exit codes of several failures. After 2 or 3 a rerun would get nowhere.
// 1 comes before 4, so that a scheduler retries a transient error; the rerun then ends with the 4.
var precedence = []int{2, 3, 1, 4}

func exitCode(err error) int {
	if signal, ok := errors.AsType[signalError](err); ok {
		return 128 + int(signal.Signal)
	}
	all := job.Failures(err)
	if causes := slices.DeleteFunc(slices.Clone(all), followsFromFullStage); errors.Is(err, space.ErrFull) && len(causes) > 0 {
		all = causes
	}
	for _, code := range precedence {
		if slices.ContainsFunc(all, func(failure error) bool { return exitCodeOfOne(failure) == code }) {
			return code
		}
	}
	return 0
}

// followsFromFullStage reports whether a failure may be only the result of a table that stopped under
// --max-stage-size. That table's own failure then decides the exit code.
func followsFromFullStage(failure error) bool {
	return errors.Is(failure, ledger.ErrUnfinished) || errors.Is(failure, space.ErrFull)
}

func exitCodeOfOne(failure error) int {
	for _, exit := range exitCodes {
		if errors.Is(failure, exit.cause) {
			return exit.code
		}
	}
	return 1
}
