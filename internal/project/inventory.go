package project

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/lists"
)

// Resource is a resource or a data source. One whose instances lie in several projects is listed once for each.
type Resource struct {
	Address string // without instance keys
	Type    string
	Data    bool
	Project string // "" if it is not known, or the type is not Google's
	// Certain is set when it surely has an instance.
	Certain bool
	// OtherIdentity is set when its provider does not sign in as Root.Provider does.
	OtherIdentity bool
	Place         diag.Place
}

// Resources lists the resources and data sources, without those that surely have no instance.
func (r *Root) Resources() []Resource {
	root, done := r.inquire()
	defer done()

	var list []Resource
	certain := map[Resource]bool{}
	for _, i := range root.instancesWhere(func(b *block) bool { return b.kind == "resource" || b.kind == "data" }) {
		resource := Resource{Address: i.configAddress(), Type: i.block.labels[0], Data: i.block.kind == "data", Place: i.block.place}
		if strings.HasPrefix(resource.Type, "google_") {
			resource.Project, resource.OtherIdentity = i.owningProject().text(), r.signsInOtherwise(i)
		} else if strings.HasPrefix(resource.Type, "aws_") {
			resource.OtherIdentity = i.isInOtherAWSHome()
		}
		list, certain[resource] = append(list, resource), certain[resource] || i.isCertain()
	}
	list = lists.Distinct(list)
	for i, resource := range list {
		list[i].Certain = certain[resource]
	}
	return list
}

// isInOtherAWSHome holds when the resource's provider may have another account or region than the default one.
func (r resourceInstance) isInOtherAWSHome() bool {
	otherwise := cmp.Or(r.scope.awsRegion, string(regionHole))
	return r.awsAccount() != cmp.Or(partialString(r.scope.awsAccount), accountHole) ||
		partialOf(r.scope.providerDefault(r.awsProviderKey(), "region", otherwise)) != partialOf(r.scope.root.providerDefault("aws", "region", otherwise))
}

// owningProject is project, but heeds a parent that is given by its full name.
func (r resourceInstance) owningProject() partialString {
	if r.block.labels[0] == "google_project" {
		return cmp.Or(r.attr("project_id"), r.project())
	}
	for _, attr := range []string{"secret", "secret_id", "service_account_id", "key_ring", "key_ring_id", "crypto_key_id", "parent"} {
		if rest, isFull := strings.CutPrefix(string(r.attr(attr)), "projects/"); isFull && r.attr("project") == "" {
			if project, _, _ := strings.Cut(rest, "/"); project != "-" {
				return partialString(project)
			}
		}
	}
	return r.project()
}

func (r *Root) signsInOtherwise(resource resourceInstance) bool {
	s, provider, _ := resource.scope.provider(providerKey(resource.block))
	if provider == mainProvider(r.scope.tree.module) {
		return false
	}
	login, err := providerLogin(s, provider, r.inputs)
	login.Source = r.Provider.Login.Source // where the same key was named makes no difference
	return err != nil || !reflect.DeepEqual(login, r.Provider.Login)
}

// NamedBucket is a google_storage_bucket whose name is known.
type NamedBucket struct {
	Name    string
	Address string // with instance keys
	Place   diag.Place
}

// Buckets lists the buckets that the root surely creates, as far as their names are known.
func (r *Root) Buckets() []NamedBucket {
	root, done := r.inquire()
	defer done()

	var list []NamedBucket
	for _, bucket := range root.resources(ofType("google_storage_bucket")) {
		if name := bucket.attr("name").text(); name != "" && bucket.isCertain() {
			list = append(list, NamedBucket{name, bucket.address(), bucket.block.place})
		}
	}
	return list
}

// DeclaresType reports whether the root has a managed resource of a matching type.
func (r *Root) DeclaresType(matches func(resourceType string) bool) bool {
	return slices.ContainsFunc(r.Resources(), func(x Resource) bool { return !x.Data && matches(x.Type) })
}
