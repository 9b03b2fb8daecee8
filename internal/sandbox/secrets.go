package sandbox

import (
	"cmp"
	"path"

	secretmanager "google.golang.org/api/secretmanager/v1"
)

type secret struct {
	resource *secretmanager.Secret
	policy
	versions []*secretVersion // version n is at n-1
}

func secretRoutes() []route {
	const secrets = "/v1/projects/{project}/secrets"
	const secret = secrets + "/{secret}"
	const version = secret + "/versions/{version}"
	return append([]route{
		on("POST "+secrets, withBody(createSecret)).needs("secretmanager.secrets.create"),
		on("GET "+secrets, listSecrets).needs("secretmanager.secrets.list"),
		on("GET "+secret, with(findSecret, getSecret)).needs("secretmanager.secrets.get"),
		on("PATCH "+secret, with(findSecret, andBody(patchSecret))).needs("secretmanager.secrets.update"),
		on("DELETE "+secret, with(findSecret, deleteSecret)).needs("secretmanager.secrets.delete"),
		on("POST "+secret+":addVersion", with(findSecret, andBody(addVersion))).needs("secretmanager.versions.add"),
		on("GET "+secret+"/versions", with(findSecret, listVersions)).needs("secretmanager.versions.list"),
		on("GET "+version, with(findVersion, getVersion)).needs("secretmanager.versions.get"),
		on("GET "+version+":access", with(findVersion, accessVersion)).needs("secretmanager.versions.access"),
		on("POST "+version+":enable", with(findVersion, moveVersionTo(versionEnabled))).needs("secretmanager.versions.enable"),
		on("POST "+version+":disable", with(findVersion, moveVersionTo(versionDisabled))).needs("secretmanager.versions.disable"),
		on("POST "+version+":destroy", with(findVersion, moveVersionTo(versionDestroyed))).needs("secretmanager.versions.destroy"),
	}, policyRoutes("secretmanager.secrets", "GET", secret, findSecret)...)
}

// SecretVersions returns the payloads of a secret, given by ID or full name,
// oldest first. That of a destroyed version is empty.
func (p *Project) SecretVersions(name string) []string {
	p.cloud.mu.Lock()
	defer p.cloud.mu.Unlock()
	var payloads []string
	if s := p.secrets[path.Base(name)]; s != nil {
		for _, v := range s.versions {
			payloads = append(payloads, string(v.data))
		}
	}
	return payloads
}

// secretName has the project's number, as every name from Secret Manager does.
func (p *Project) secretName(id string) string {
	return "projects/" + p.Number + "/secrets/" + id
}

func findSecret(c *call) (*secret, error) {
	s := c.project.secrets[c.PathValue("secret")]
	if s == nil {
		return nil, notFound("Secret [%s] not found.", c.project.secretName(c.PathValue("secret")))
	}
	return s, nil
}

func createSecret(c *call, resource *secretmanager.Secret) (any, error) {
	id := cmp.Or(c.query.Get("secretId"), c.query.Get("secret_id"))
	if !matches(`[-\w]{1,255}`, id) {
		return nil, invalid("The provided Secret ID [%s] does not match the expected format [[a-zA-Z_0-9]+]", id)
	}
	if r := resource.Replication; r == nil || (r.Automatic == nil) == (r.UserManaged == nil) {
		return nil, invalid("Secret.replication must be specified.")
	}
	resource.Name, resource.CreateTime, resource.Etag = c.project.secretName(id), timestamp(), workloadEtag()
	if c.project.secrets[id] != nil {
		return nil, conflict("Secret [%s] already exists.", resource.Name)
	}
	c.project.secrets[id] = &secret{resource: resource}
	return resource, nil
}

func listSecrets(c *call) (any, error) {
	list := secretmanager.ListSecretsResponse{TotalSize: int64(len(c.project.secrets))}
	for _, s := range sorted(c.project.secrets) {
		list.Secrets = append(list.Secrets, s.resource)
	}
	return list, nil
}

func getSecret(_ *call, s *secret) (any, error) {
	return s.resource, nil
}

func patchSecret(c *call, s *secret, update *secretmanager.Secret) (any, error) {
	mask := c.query.Get("updateMask")
	if mask == "" {
		return nil, invalid("Field [update_mask] is required.")
	}
	next, err := applyMask(s.resource, update, mask)
	if err != nil {
		return nil, err
	}
	next.Name, next.CreateTime, next.Etag = s.resource.Name, s.resource.CreateTime, workloadEtag()
	s.resource = next
	return next, nil
}

func deleteSecret(c *call, _ *secret) (any, error) {
	delete(c.project.secrets, c.PathValue("secret"))
	return secretmanager.Empty{}, nil
}
