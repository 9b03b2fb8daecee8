package resources

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Scrutiny is how closely an object is held against its plan.
type Scrutiny int

const (
	// Whole is for an object that has nothing but its values to speak for it.
	Whole Scrutiny = iota
	// Begun is for one whose date or parent fits too. It may lack what a provider sets after the first call.
	Begun
	// Finished is for one whose creation was seen to end. Only what describes it can show that another has taken its name.
	Finished
)

// notRead names the arguments that an import does not give back as they were sent: those that only
// steer the provider, and those that the cloud resolves or spells in its own way. A name was what found the object.
var notRead = wordsOf(`id name timeouts project name_prefix deletion_{protection,policy,protection_enabled} force_* skip_* wait_for_* *_on_{destroy,delete,create}
	delete_* allow_* apply_immediately create_ignore_already_exists autogenerate_revision_name desired_state remove_default_node_pool
	initial_node_count publish filename source_code_hash recovery_window_in_days deletion_window_in_days final_snapshot_identifier
	overwrite triggers sigint_rollback bypass_* *_wo *_wo_version sensitive_labels.* *initialize_params.image
	*engine_version platform_version desired_{count,capacity}`)

func wordsOf(text string) (w words) {
	_ = w.UnmarshalText([]byte(text)) // it cannot fail
	return w
}

// describes holds for what people tell objects by. Every provider reads these back as they are.
func describes(path string) bool {
	return slices.Contains([]string{"display_name", "description", "comment", "title", "labels", "tags"}, path)
}

// Differences lists the paths at which an imported object's values are not the planned ones.
func Differences(resourceType string, planned Fingerprint, found json.RawMessage, scrutiny Scrutiny) (paths []string) {
	has := map[string][]leaf{}
	for _, l := range leavesOf(Planned{Values: found}) {
		has[l.path] = append(has[l.path], l)
	}
	var anywhere []string
	for path, mark := range planned {
		if anywhere = append(anywhere, mark.Digests...); !isMet(mark, has[path]) {
			paths = append(paths, path)
		}
	}
	for path, leaves := range has {
		expected := planned[path].Digests
		if strings.Contains(path, ".") {
			expected = anywhere // an import fills in both ways of saying one thing
		}
		isExtra := func(l leaf) bool { return l.isChosen() && !slices.Contains(expected, l.digest()) }
		if scrutiny != Finished && !planned.isOpenAt(path) && slices.ContainsFunc(leaves, isExtra) {
			paths = append(paths, path)
		}
	}
	later := knownOfAWS().SetAfterCreate[strings.Replace(awsName(resourceType), "alb", "lb", 1)]
	paths = slices.DeleteFunc(paths, func(path string) bool {
		name, _, _ := strings.Cut(path, ".")
		isInputOnly := path == "tags" && googleName(resourceType) != ""
		return notRead.has(path) || isInputOnly || (scrutiny == Finished && !describes(path)) || (scrutiny == Begun && later.has(name))
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}

// isMet reports whether the values at a path include the planned ones, or could not be read.
func isMet(mark Mark, found []leaf) bool {
	if len(found) > 0 && !slices.ContainsFunc(found, leaf.wasRead) {
		return true
	}
	isSet := func(l leaf) bool { return l.text != "" && !l.isZero() }
	if mark.Zero && slices.ContainsFunc(found, isSet) && !slices.ContainsFunc(found, leaf.isZero) && len(mark.Digests) == 0 {
		return false
	}
	return !slices.ContainsFunc(mark.Digests, func(digest string) bool {
		return !slices.ContainsFunc(found, func(l leaf) bool { return l.digest() == digest })
	})
}

// wasRead is false for what an import leaves out: that is null, or within a block empty.
func (l leaf) wasRead() bool {
	return describes(l.path) || (!l.isNull && (l.text != "" || !strings.Contains(l.path, ".")))
}

var (
	switchedOff = regexp.MustCompile(`^(NONE|DISABLED|DEFAULT|\w*UNSPECIFIED|0s|\{\})$`)
	constant    = regexp.MustCompile(`^([A-Z][A-Z0-9_]*|true|[\d.]+(m|s|[MG]i)?)$`)
	// cloudsOwnKey matches the labels, tags and annotations that a cloud adds by itself.
	cloudsOwnKey = regexp.MustCompile(`^(goog-|aws:|AmazonECSManaged=)|(googleapis\.com|google\.com|knative\.dev)/`)
)

// isChosen tells a value that somebody has set from one that a cloud fills in. Providers hide
// the defaults of whole blocks from their plans, and those are constants.
func (l leaf) isChosen() bool {
	switch {
	case l.text == "" || l.isZero() || cloudsOwnKey.MatchString(l.key):
		return false
	case describes(l.path):
		return true
	case strings.Contains(l.path, "."):
		return !constant.MatchString(l.text)
	}
	return !switchedOff.MatchString(l.text)
}
