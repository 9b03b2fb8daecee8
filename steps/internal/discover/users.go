package discover

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
)

// UsersAmong lists the roots that need more of this one than the state bucket, which stays anyway.
func UsersAmong(r *Root, others []*Root) []*Root {
	return slices.DeleteFunc(slices.Clone(others), func(other *Root) bool {
		uses := other.Module.PullsFrom(r.Module) ||
			slices.ContainsFunc(other.Module.Needs(r.Module), func(link project.Link) bool { return link.Kind != project.UsesBucket }) ||
			other.DependsOn(r)
		return !uses || other.Dir == r.Dir
	})
}

func FoldersOf(stacks []*Root) (folders []string) {
	for _, r := range stacks {
		folders = append(folders, r.Shown(r.Dir))
	}
	return folders
}

// LiesNearerTo goes by the words that the folders' paths share.
func LiesNearerTo(r *Root, one, another *Root) bool {
	words := func(r *Root) []string { return checkout.Words(r.Top, r.Dir) }
	isEquallyDeep := len(PartsOf(r.Top, one.Dir)) == len(PartsOf(r.Top, another.Dir))
	return isEquallyDeep && leansTo(words(r), words(one), words(another))
}

func (r *Root) IsFollower() bool {
	return slices.Index(r.Project.Roots, r) > slices.Index(r.Project.Roots, r.Project.MainRoot)
}

// OtherWorkspaceRead is one that the root reads of another, and that is not this run's.
func OtherWorkspaceRead(r *Root) string {
	for _, n := range r.Dependencies {
		if n.Workspace != "" && slices.ContainsFunc(r.Project.Roots, func(read *Root) bool { return read.Dir == n.Dir && read.Workspace.Text != n.Workspace }) {
			return n.Workspace
		}
	}
	return ""
}
