package discover

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// Answers is what the user has said on the screen. Those about images and renames may come from steps that run side by side.
type Answers struct {
	Root         sourced.Value
	Environment  string // a name from the list, or a new one
	ChoosesAgain bool   // the list is to be shown, even for one environment
	IsRenamed    *bool  // whether --env gives a new name to an environment that is there
	EcspressoEnv map[string]string
	Unsaved      atomic.Bool // one of them is worth keeping

	mu      sync.Mutex
	roots   map[string]*RootAnswers  // by folder
	images  map[string]ImageSettings // by key
	renames []string
}

// NewAnswers has none.
func NewAnswers() *Answers {
	return &Answers{roots: map[string]*RootAnswers{}, images: map[string]ImageSettings{}, EcspressoEnv: map[string]string{}}
}

// Of returns those about one root.
func (a *Answers) Of(dir string) *RootAnswers {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.roots[dir] == nil {
		a.roots[dir] = &RootAnswers{RootSettings: RootSettings{ImageRefs: map[string]sourced.Value{}}}
	}
	return a.roots[dir]
}

// Images returns a copy of those about images, by key.
func (a *Answers) Images() map[string]ImageSettings {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.images)
}

// SetImage replaces those about one image.
func (a *Answers) SetImage(key string, said ImageSettings) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.images[key] = said
}

// Rename notes that a name which the state holds has really been changed.
func (a *Answers) Rename(old, now string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.renames = append(a.renames, old+"="+now)
}

// Renames are those of the flags and of the answers, as OLD=NEW.
func (in *Input) Renames() []string {
	in.Answers.mu.Lock()
	defer in.Answers.mu.Unlock()
	return slices.Concat(in.Opts.Renames, in.Answers.renames)
}

type RootAnswers struct {
	RootSettings
	// Once set, these take the place of all other files. "" is none.
	VarFile, BackendFile *string
	Environment          string // for a root that goes with the chosen one
	AcceptsDefaults      bool   // in place of a lost file's values
}

func (a *RootAnswers) SetBackend(name, value string) {
	a.BackendConfig = append(a.BackendConfig, project.VarArg{Name: name, Value: value, Source: Answered})
}
