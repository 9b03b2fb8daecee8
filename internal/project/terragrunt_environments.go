package project

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

// Nothing in Terragrunt says what an environment is. The names and shapes of folders do.

const environmentWords = `((non|pre)[-_]?)?(prod|production|prd)|dev|develop|development|stage|staging|stg|test|testing|qa|uat|sandbox|demo|preview`

var (
	environmentName   = regexp.MustCompile(`(?i)^(` + environmentWords + `)[-_]?\d*$`)
	environmentInName = regexp.MustCompile(`(?i)(^|[-_.])(` + environmentWords + `)\d*($|[-_.])`)
	sharedName        = regexp.MustCompile(`(?i)^_?(global|shared|common|mgmt|management|bootstrap)($|[-_])`)
	regionName        = regexp.MustCompile(`^[a-z]+(-gov)?-(north|south|east|west|central)+-?\d+$`)
)

// environments divides units into roots, from a folder downwards.
type environments struct {
	top string // of the checkout
	// named is set for a folder that the user has named: its units need no dependency to belong together.
	named bool
	// isWithinCopy is set below a folder that has turned out to be one environment of several.
	isWithinCopy bool
}

// roots lists the folders that each hold one environment's units.
func (e environments) roots(dir string, units []*foundUnit) []string {
	branches, hasOwn := map[string][]*foundUnit{}, false
	for _, u := range units {
		if u.dir == dir {
			hasOwn = true
		} else {
			branch := branchOf(dir, u.dir)
			branches[branch] = append(branches[branch], u)
		}
	}
	if len(units) == 0 {
		return nil
	} else if e.belongTogether(dir, units, branches, hasOwn) {
		return []string{dir}
	}
	var roots []string
	if hasOwn {
		roots = append(roots, dir)
	}
	e.isWithinCopy = e.isWithinCopy || haveTwins(branches)
	for _, branch := range slices.Sorted(maps.Keys(branches)) {
		roots = append(roots, e.roots(branch, branches[branch])...)
	}
	return roots
}

// branchOf is the folder in dir that leads to path. A stack's hidden folder is no level of its own.
func branchOf(dir, path string) string {
	below, _ := filepath.Rel(dir, path)
	name, _, _ := strings.Cut(below, string(filepath.Separator))
	if branch := filepath.Join(dir, name); name != stackFolderName || branch == path {
		return branch
	}
	return branchOf(filepath.Join(dir, name), path)
}

func (e environments) belongTogether(dir string, units []*foundUnit, branches map[string][]*foundUnit, hasOwn bool) bool {
	environment := e.nameOf(units[0].dir, true)
	if slices.ContainsFunc(units, func(u *foundUnit) bool { return e.nameOf(u.dir, true) != environment }) || e.nameOf(dir, hasOwn) != environment {
		return false
	}
	var hasUnit, hasShared bool
	for branch, within := range branches {
		isUnit := slices.ContainsFunc(within, func(u *foundUnit) bool { return u.dir == branch })
		name := filepath.Base(branch)
		if regionName.MatchString(name) && isUnit {
			return false
		}
		hasUnit, hasShared = hasUnit || isUnit, hasShared || sharedName.MatchString(name) || regionName.MatchString(name)
	}
	switch {
	case hasOwn || checkout.Exists(filepath.Join(dir, stackFileName)):
		return true
	case len(branches) == 1:
		return hasUnit && dir != e.top
	case environment == "" && (haveTwins(branches) || (!e.named && !e.isWithinCopy && holdsCopies(dir, units))):
		return false
	case environment != "" && !e.named && !hasCounterpart(dir) && runOneProgram(branches):
		return false // such as test/kensho and test/honban
	}
	return hasUnit || (!hasShared && (environment != "" || e.named || areJoined(branches)))
}

// haveTwins reports whether two folders hold units of the same name, as copies of one environment do.
func haveTwins(branches map[string][]*foundUnit) bool {
	seen := map[string]bool{}
	for branch, units := range branches {
		for _, u := range units {
			// The copies may be the branches, or the folders right around the units.
			for _, key := range []string{strings.TrimPrefix(u.dir, branch), filepath.Join(u.dir, "../../*", filepath.Base(u.dir))} {
				if key != "" && seen[key] {
					return true
				}
				seen[key] = true
			}
		}
	}
	return false
}

// holdsCopies reports whether units right in dir are each an environment, whatever they are called. Such units have one
// source and need nothing of each other. Either there are no others, or they run the same image at the same address.
func holdsCopies(dir string, units []*foundUnit) bool {
	in := Inputs{LookupEnv: noEnv, Cache: Cache{}}
	bySource := map[string][]*foundUnit{}
	for _, u := range units {
		if c, err := loadUnit(unitFileIn(u.dir), in); err == nil && filepath.Dir(u.dir) == dir {
			source, _, _ := strings.Cut(c.layers().source().text(), "?")
			bySource[source] = append(bySource[source], u)
		}
	}
	for source, alike := range bySource {
		alike = slices.DeleteFunc(slices.Clone(alike), func(u *foundUnit) bool {
			return slices.ContainsFunc(u.dependencies, func(d Dependency) bool {
				return slices.ContainsFunc(alike, func(other *foundUnit) bool { return other.dir == d.Dir })
			})
		})
		if len(alike) < 2 {
			continue
		}
		runs := map[string]string{} // the unit, by workload and image
		for _, u := range alike {
			root, err := Read(u.dir, in)
			if err != nil {
				continue
			}
			for _, image := range root.Images {
				for _, slot := range image.Containers {
					key := slot.configAddress + " " + string(image.reference.Name())
					if isNamed := image.reference.Name().isKnown() && !image.Chosen && image.Placeholder == ""; isNamed && cmp.Or(runs[key], u.dir) != u.dir {
						return true
					} else if isNamed {
						runs[key] = u.dir
					}
				}
			}
		}
		if source != "" && len(alike) == len(units) && len(runs) == 0 {
			return true
		}
	}
	return false
}

// runOneProgram reports whether all the folders but a shared one run the same program, and need nothing of each other.
func runOneProgram(branches map[string][]*foundUnit) bool {
	branches = maps.Clone(branches)
	maps.DeleteFunc(branches, func(branch string, _ []*foundUnit) bool { return sharedName.MatchString(filepath.Base(branch)) })
	if len(branches) < 2 || areJoined(branches) {
		return false
	}
	in := Inputs{LookupEnv: noEnv, Cache: Cache{}}
	var common []string
	for _, units := range branches {
		var own []string
		for _, u := range units {
			if root, err := Read(u.dir, in); err == nil {
				own = append(own, root.Programs()...)
			}
		}
		if common = slices.DeleteFunc(own, func(program string) bool { return common != nil && !slices.Contains(common, program) }); len(common) == 0 {
			return false
		}
	}
	return true
}

func areJoined(branches map[string][]*foundUnit) bool {
	branchAt := map[string]string{}
	for branch, units := range branches {
		for _, u := range units {
			branchAt[u.dir] = branch
		}
	}
	for branch, units := range branches {
		for _, u := range units {
			if slices.ContainsFunc(u.dependencies, func(d Dependency) bool { return branchAt[d.Dir] != "" && branchAt[d.Dir] != branch }) {
				return true
			}
		}
	}
	return false
}

// nameOf joins the names of environments on the way to a folder, such as non-prod/qa.
func (e environments) nameOf(dir string, isUnit bool) string {
	if dir == e.top || !checkout.Within(e.top, dir) {
		if name := filepath.Base(dir); environmentName.MatchString(name) {
			return name
		}
		return ""
	}
	outer, name := e.nameOf(filepath.Dir(dir), false), filepath.Base(dir)
	counts := environmentInName.MatchString(name) && name != filepath.Base(outer)
	if counts && (isUnit || outer != "") {
		// Here a name such as dev-portal or test may well be a part of one environment.
		counts = (environmentName.MatchString(name) && (!isUnit || outer == "")) || hasCounterpart(dir)
	}
	if counts {
		return filepath.Join(outer, name)
	}
	return outer
}

// hasCounterpart reports whether a folder beside dir has the same name but for the environment, as app-dev and app-prod do.
func hasCounterpart(dir string) bool {
	stem := func(name string) string { return environmentInName.ReplaceAllString(name, "*") }
	own := filepath.Base(dir)
	entries, _ := os.ReadDir(filepath.Dir(dir)) // a folder that cannot be read has none
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.IsDir() && entry.Name() != own && stem(entry.Name()) == stem(own)
	})
}
