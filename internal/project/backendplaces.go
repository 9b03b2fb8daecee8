package project

import (
	"path"
	"slices"
	"strings"
)

// Where a backend keeps its states, and how to name them.

// InBucket holds for the backends whose states tfhatch can read without Terraform, beside the local one.
func (b Backend) InBucket() bool { return b.Type == "gcs" || b.Type == "s3" }

// BucketURL names the bucket as the cloud's own program does.
func (b Backend) BucketURL() string {
	if b.Type == "s3" {
		return "s3://" + b.Bucket
	}
	return "gs://" + b.Bucket
}

// NamesObject holds where Prefix is the very object of the default workspace, and not the folder of them all.
func (b Backend) NamesObject() bool { return b.Type == "s3" }

// PlaceSetting is the setting that keeps one root's state apart from another's in a bucket.
func (b Backend) PlaceSetting() string {
	if b.NamesObject() {
		return "key"
	}
	return "prefix"
}

// IsPlaceSetting holds for the PlaceSetting of any backend.
func IsPlaceSetting(name string) bool { return name == "prefix" || name == "key" }

// IsComplete holds for a backend whose states tfhatch can find by itself.
func (b Backend) IsComplete() bool {
	return b.Type == "local" || (b.Bucket != "" && (!b.NamesObject() || b.Prefix != ""))
}

// StateAddress is the file, or the object's URL, in which the backend keeps a workspace's state.
func (b Backend) StateAddress(workspace string) string {
	switch {
	case b.Type == "local":
		return b.LocalState(workspace)
	case b.Type == "gcs":
		return "gs://" + path.Join(b.Bucket, b.Prefix, workspace+".tfstate")
	case b.Type == "s3" && workspace == "default":
		return "s3://" + path.Join(b.Bucket, b.Prefix)
	case b.Type == "s3":
		return "s3://" + path.Join(b.Bucket, b.WorkspacePrefix, workspace, b.Prefix)
	}
	return b.Identity
}

// IsStateFile goes by an object's name.
func IsStateFile(name string) bool { return strings.HasSuffix(name, ".tfstate") }

// StatesAmong picks the bucket's objects that may be states. Those that lie nearest to the backend's own come first.
func (b Backend) StatesAmong(objects []string) []string {
	states := slices.DeleteFunc(slices.Clone(objects), func(name string) bool {
		// An s3 key may end in anything, and a team names its keys alike.
		isNamedAlike := b.NamesObject() && path.Ext(name) == path.Ext(b.Prefix) && !strings.HasSuffix(name, "/")
		return !IsStateFile(name) && !isNamedAlike
	})
	own := strings.Split(b.Prefix, "/")
	nearness := func(name string) int {
		return len(slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return !slices.Contains(own, part) }))
	}
	slices.SortStableFunc(states, func(x, y string) int { return nearness(y) - nearness(x) })
	return states
}

// OfObject gives the backend and the workspace whose state an object of the same bucket is.
func (b Backend) OfObject(object string) (Backend, string) {
	if b.NamesObject() {
		b.Prefix, b.Identity = object, b.BucketURL()+"/"+object
		return b, "default"
	}
	folder, file := path.Split(object)
	b.Prefix = strings.TrimSuffix(folder, "/")
	b.Identity = strings.TrimSuffix(b.BucketURL()+"/"+b.Prefix, "/")
	return b, strings.TrimSuffix(file, ".tfstate")
}

// Region is the one that the backend names, or "".
func (b Backend) Region() string { return b.AWS.Region }

// BucketID is the ID by which the bucket is imported.
func (b Backend) BucketID(project string) string {
	if b.Type == "gcs" && project != "" {
		return project + "/" + b.Bucket
	}
	return b.Bucket
}

// WorkspaceOfLock is "" where the path of a lock does not tell.
func (b Backend) WorkspaceOfLock(lockPath string) string {
	if name, ok := strings.CutSuffix(path.Base(lockPath), ".tflock"); ok && b.Type == "gcs" {
		return name
	}
	return ""
}

// RemoveLockCommand releases a lock where there is no state yet, which force-unlock needs. It is nil for a backend whose init takes none.
func (b Backend) RemoveLockCommand(workspace string) []string {
	if b.Type != "gcs" {
		return nil
	}
	return []string{"gcloud", "storage", "rm", b.Identity + "/" + workspace + ".tflock"}
}
