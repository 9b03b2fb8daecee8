package sandbox

import "strings"

// Member is a user who may do only what their roles allow.
type Member struct {
	Email string
	Token string // an access token that never expires

	project *Project
}

// AddMember adds a user, and binds the roles ("roles/viewer") in the project's policy.
func (p *Project) AddMember(email string, roles ...string) *Member {
	for _, role := range roles {
		p.Grant(email, role)
	}
	p.cloud.mu.Lock()
	defer p.cloud.mu.Unlock()
	return &Member{Email: email, Token: p.cloud.issueLastingToken(&principal{p, email}), project: p}
}

// Grant binds a role in the project's policy. It applies at once.
func (p *Project) Grant(email, role string) {
	p.cloud.mu.Lock()
	defer p.cloud.mu.Unlock()
	if !strings.Contains(role, "/") {
		role = "roles/" + role
	}
	p.grant(role, policyMember(email))
}

// UserCredentials returns an Application Default Credentials file for the member.
func (m *Member) UserCredentials() []byte {
	return m.project.credentialsFor(m.Email)
}

func isServiceAccount(email string) bool {
	return strings.HasSuffix(email, ".gserviceaccount.com")
}

// policyMember is how a policy names the holder of an address.
func policyMember(email string) string {
	if isServiceAccount(email) {
		return "serviceAccount:" + email
	}
	return "user:" + email
}
