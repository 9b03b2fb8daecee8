package builds

import (
	"maps"
	"strings"

	"github.com/tfhatch/tfhatch/internal/shell"
)

// matrixJobs lists the matrix.* values of each job that a GitHub matrix makes.
// Where a run computes part of the matrix, "matrix" itself is unknown.
func matrixJobs(matrix node) []shell.Variables {
	if matrix.isText() || matrix.get("include").isText() {
		return []shell.Variables{{"matrix": unknown}}
	}
	jobs := []shell.Variables{{}}
	axes := map[string]bool{}
	for axis, choices := range matrix.fields() {
		if axis == "include" || axis == "exclude" {
			continue
		}
		axes["matrix."+axis] = true
		var product []shell.Variables
		for _, job := range jobs {
			for _, choice := range choices.items() {
				if len(product) < maxMatrixJobs && len(axes) < maxMatrixJobs {
					next := maps.Clone(job)
					setMatrixValue(next, "matrix."+axis, choice)
					product = append(product, next)
				}
			}
		}
		jobs = product
	}

	combinations := len(jobs)
	includes := matrix.get("include").items()
	if len(axes) == 0 && len(includes) > 0 {
		jobs, combinations = nil, 0
	}
	for _, include := range includes[:min(len(includes), maxMatrixJobs)] {
		extra, extended := shell.Variables{}, false
		setMatrixValue(extra, "matrix", include)
		for _, job := range jobs[:combinations] {
			if agreesOnAxes(job, extra, axes) {
				maps.Copy(job, extra)
				extended = true
			}
		}
		if !extended {
			jobs = append(jobs, extra)
		}
	}
	return jobs
}

func setMatrixValue(job shell.Variables, key string, value node) {
	if strings.Contains(value.Value, "${{") {
		job[key], job["matrix"] = unknown, unknown
	} else if value.isText() {
		job.Set(key, value.Value)
	}
	for field, inner := range value.fields() {
		if len(job) < maxMatrixJobs {
			setMatrixValue(job, key+"."+field, inner)
		}
	}
}

func agreesOnAxes(job, extra shell.Variables, axes map[string]bool) bool {
	for key, value := range extra {
		if axes[key] && job[key] != value {
			return false
		}
	}
	return true
}
