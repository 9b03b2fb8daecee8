package discover

import (
	"path/filepath"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// Telling two environments from two parts of one, by what the roots declare and where they lie.
// A usual name, such as prod, can add to that, and is never needed.

// Shape is as much of a root as that takes.
type Shape struct {
	path      []string // below the checkout's top
	usualName string
	deploys   bool
	// workloads and resources are addresses without instance keys. kinds and names are the workloads'.
	workloads, resources, kinds, names, images []string
}

func (r *Root) Shape() Shape {
	own := Shape{path: PartsOf(r.Top, r.Dir), usualName: r.Environment(), deploys: r.Module != nil && r.MayDeploy()}
	if r.Module == nil {
		return own
	}
	for _, w := range r.Module.Workloads {
		own.workloads, own.kinds = append(own.workloads, terraform.ConfigAddress(w.Address)), append(own.kinds, string(w.Kind))
		if w.Name != "" {
			own.names = append(own.names, string(w.Kind)+" "+w.Name)
		}
	}
	for _, image := range r.Module.Images {
		if !image.Chosen && image.Name != "" {
			own.images = append(own.images, image.Name)
		}
	}
	own.resources = r.Module.Declared()
	return own
}

// IsRivalOf reports whether two roots look like two environments, and not like two parts of one.
func (r *Root) IsRivalOf(other *Root) bool {
	return areRivals(r.Shape(), other.Shape(), shapesAround(r, other))
}

// shapesAround has the roots whose paths differ in one place from this one's or the other's.
func shapesAround(r, other *Root) (all []Shape) {
	for _, dir := range r.Project.All {
		if differsAt(PartsOf(r.Top, dir), PartsOf(r.Top, r.Dir)) >= 0 || differsAt(PartsOf(r.Top, dir), PartsOf(r.Top, other.Dir)) >= 0 {
			all = append(all, r.Project.readAlone(dir).Shape())
		}
	}
	return all
}

func areRivals(a, b Shape, all []Shape) bool {
	if slices.Equal(a.path, b.path) {
		return false
	}
	if a.liesWithCopyOf(b, all) || b.liesWithCopyOf(a, all) {
		return true
	}
	if !a.deploys || !b.deploys {
		return (a.usualName != "" && b.usualName != "" && a.usualName != b.usualName) || (differsAt(a.path, b.path) >= 0 && a.IsCopyOf(b))
	}
	own, its := environmentIn(wordsOf(a.path...)), environmentIn(wordsOf(b.path...))
	return own != its || (a.IsCopyOf(b) && !a.sharesEnvironmentFolder(b)) || (own == "" && slices.Equal(a.workloads, b.workloads))
}

// sharesEnvironmentFolder holds for prod/api and prod/web, made from one module, unless they name the same image. It only
// lets one run deploy both. Since test/kensho and test/honban look alike, neither a shared tag nor a teardown goes by it.
func (a Shape) sharesEnvironmentFolder(b Shape) bool {
	parent := len(a.path) - 2
	return parent >= 0 && differsAt(a.path, b.path) == parent+1 && environmentIn(wordsOf(a.path[parent])) != "" && !lists.ContainsAny(a.images, b.images)
}

func IsOfOtherEnvironment(r, other *Root) bool {
	if other.IsUnit() && r.Project.EnvironmentOf(other.Dir) == r.Project.EnvironmentOf(r.Dir) {
		return false
	}
	return mayNotShareBuilds(r.Shape(), other.Shape(), shapesAround(r, other), isLinkedWith(r, other))
}

// mayNotShareBuilds holds for rivals and copies, and for roots with the same kind of workload unless one reads the
// other's state. Their commands tell nothing: a worker's differs from its service's, and so may an environment's from another's.
func mayNotShareBuilds(a, b Shape, all []Shape, areLinked bool) bool {
	return areRivals(a, b, all) || a.IsCopyOf(b) || (lists.ContainsAny(a.kinds, b.kinds) && !areLinked)
}

// IsCopyOf holds for roots that run the same program under the same address or name or, running none, mostly declare the same.
func (a Shape) IsCopyOf(b Shape) bool {
	if len(a.workloads)+len(b.workloads) > 0 {
		isSameWorkload := lists.ContainsAny(a.workloads, b.workloads) || lists.ContainsAny(a.names, b.names)
		return isSameWorkload && (len(a.images) == 0 || len(b.images) == 0 || lists.ContainsAny(a.images, b.images))
	}
	return a.declaresAlike(b)
}

func (a Shape) declaresAlike(b Shape) bool {
	return 2*len(shared(a.resources, b.resources)) > max(len(a.resources), len(b.resources))
}

// liesWithCopyOf holds for honban/network and kensho/app, where honban/app is a copy of the latter.
func (a Shape) liesWithCopyOf(b Shape, all []Shape) bool {
	return slices.ContainsFunc(all, func(twin Shape) bool {
		at := differsAt(b.path, twin.path)
		return at >= 0 && !slices.Equal(twin.path, a.path) && b.IsCopyOf(twin) &&
			leansTo(wordsOf(a.path...), wordsOf(twin.path[at]), wordsOf(b.path[at]))
	})
}

// leansTo reports whether words have more of what sets one name apart from another than of what sets that apart.
func leansTo(words, one, another []string) bool {
	return len(shared(one, words)) > len(shared(another, words))
}

// differsAt is the one place at which two paths differ, or -1.
func differsAt(a, b []string) int {
	at := -1
	if len(a) != len(b) {
		return -1
	}
	for i := range a {
		if a[i] != b[i] && at >= 0 {
			return -1
		} else if a[i] != b[i] {
			at = i
		}
	}
	return at
}

func wordsOf(names ...string) []string { return checkout.Words("", filepath.Join(names...)) }

func shared(a, b []string) []string {
	return lists.Filter(a, func(item string) bool { return slices.Contains(b, item) })
}

// environmentIn returns the usual name of an environment that one of the words stands for, or "".
// Such names label and order things. Environments are kept apart without them.
func environmentIn(words []string) string {
	for _, word := range slices.Backward(words) {
		switch word {
		case "dev", "develop", "development":
			return "dev"
		case "stg", "stage", "staging":
			return "staging"
		case "prd", "prod", "production":
			return "prod"
		case "qa", "test", "testing", "uat", "preview", "preprod", "sandbox":
			return word
		}
	}
	return ""
}

// Environment is the usual name that the root's folder, files of values or workspace have, or "".
func (r *Root) Environment() string {
	return environmentIn(append(checkout.Words(r.Top, r.Dir), WordsOfValues(r)...))
}

// WordsOfValues are those of the chosen files of values, and then the workspace.
func WordsOfValues(r *Root) (words []string) {
	for _, file := range r.VarFiles() {
		words = append(words, checkout.Words(r.Dir, file)...)
	}
	return append(words, r.Workspace.Text)
}

// EnvironmentName is the environment by any name, or "" where there seems to be only one.
func (r *Root) EnvironmentName() string {
	switch known := r.Environment(); {
	case r.Workspace.Text != "default":
		return r.Workspace.Text
	case known == "" && slices.Contains([]string{"env", "envs", "environments", "stages"}, filepath.Base(filepath.Dir(r.Dir))):
		return filepath.Base(r.Dir)
	default:
		return known
	}
}
