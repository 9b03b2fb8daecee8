//go:build linux

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// newNetworkProject is the ECS project without all but its network, since each import costs seconds.
func newNetworkProject(t *testing.T) *awsProject {
	p := newAWSProject(t, "ecs")
	p.remove("infra/platform.tf", "infra/service.tf", "infra/scaling.tf")
	return p
}

// wantMade checks how many calls of an action have succeeded.
func (p *awsProject) wantMade(action string, want int) {
	p.t.Helper()
	made := 0
	for _, call := range p.account.Calls() {
		if call.Action == action && call.Changes {
			made++
		}
	}
	if made != want {
		p.t.Errorf("%s succeeded %d times, want %d", action, made, want)
	}
}

func TestKillAfterTheVPCMakesNoSecondOne(t *testing.T) {
	p := newNetworkProject(t)
	p.write("infra/more.tf", `
resource "aws_subnet" "made" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.2.0/24"
}
resource "aws_route_table" "made" {
  vpc_id = aws_vpc.main.id
  tags   = { Name = "public" }
}`)
	unmade, releaseUnmade := p.account.Hold("CreateSubnet", "10.0.1.0")
	subnet, releaseSubnet := p.account.HoldAfter("CreateSubnet", "10.0.2.0")
	table, releaseTable := p.account.HoldAfter("CreateRouteTable")
	run := p.start("--yes", "--json")
	for address, hit := range map[string]<-chan struct{}{"aws_subnet.app": unmade, "aws_subnet.made": subnet, "aws_route_table.made": table} {
		run.awaitHit(hit)
		run.awaitOutput(address + ": Creating")
	}
	run.crash()
	releaseSubnet()
	releaseTable()
	time.Sleep(200 * time.Millisecond) // for the front to see that the caller is gone
	releaseUnmade()

	resumed := p.up(0)
	wantContains(t, resumed.allProposed(), "unlock", "import aws_vpc.main", "import aws_subnet.made", "import aws_route_table.made", "create aws_subnet.app")
	p.wantMade("CreateVpc", 1)
	p.wantMade("CreateSubnet", 2)
	p.wantMade("CreateRouteTable", 1)
	p.wantUnlocked()
}

var offeredImport = regexp.MustCompile(`--import '?([^'\s]+)`)

// moreNetwork has one of each kind that is looked for, and that moto makes in seconds.
const moreNetwork = `
resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}
resource "aws_route_table" "public" {
  vpc_id = aws_vpc.main.id
}
resource "aws_route_table_association" "app" {
  subnet_id      = aws_subnet.app.id
  route_table_id = aws_route_table.public.id
}
resource "aws_security_group" "app" {
  name_prefix = "app-"
  vpc_id      = aws_vpc.main.id
  egress      = []
}
resource "aws_vpc_security_group_ingress_rule" "http" {
  security_group_id = aws_security_group.app.id
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_ipv4         = "10.0.0.0/16"
}
resource "aws_lb_target_group" "app" {
  name     = "app"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
}`

var networkCreates = []string{
	"CreateVpc", "CreateSubnet", "CreateInternetGateway", "CreateRouteTable", "AssociateRouteTable",
	"CreateSecurityGroup", "AuthorizeSecurityGroupIngress", "CreateTargetGroup",
}

// About how many changes a first deploy of either project makes.
const changesInAnAWSRun = 30

// TestAWSCrashes is TestCrashes for AWS. A round takes minutes, so only make crash runs it.
func TestAWSCrashes(t *testing.T) {
	if os.Getenv(roundsVariable) == "" {
		t.Skip("make crash runs this")
	}
	playRounds(t, func(t *testing.T, seed int, random *rand.Rand, note func(string)) {
		awsCrashRound(t, []string{"terragrunt", "ecs"}[seed%2], random, note)
	})
}

func awsCrashRound(t *testing.T, fixture string, random *rand.Rand, note func(string)) {
	p := newAWSProject(t, fixture)
	p.write(map[string]string{"ecs": "infra", "terragrunt": "modules/network"}[fixture]+"/more.tf", moreNetwork)

	moment, delay := 1+random.IntN(changesInAnAWSRun), time.Duration(random.IntN(300))*time.Millisecond
	run := p.start("--yes", "--json")
	var last string
	run.await("the moment", func() bool {
		changes := 0
		for _, call := range p.account.Calls() {
			if call.Changes {
				changes, last = changes+1, call.Action
			}
		}
		return changes >= moment || isClosed(run.ended)
	})
	time.Sleep(delay)
	run.crash()
	note("kills: after " + last)

	run = p.start("--yes", "--json")
	<-run.ended
	noteRepairs(run, note)
	if failure := run.summary().Failure; failure != nil && failure.ID == "created-in-doubt" {
		t.Log(failure.Fix)
		flags := []string{}
		for _, offer := range offeredImport.FindAllStringSubmatch(failure.Fix, -1) {
			flags = append(flags, "--import", offer[1])
			note("rounds: stopped, then Ready with the offered --import " + strings.Split(offer[1], "=")[0])
		}
		p.up(0, flags...)
	} else {
		run.wantExit(0)
		note("rounds: Ready with no flag but --yes")
	}

	p.wantServing()
	p.wantUnlocked()
	for _, action := range append(slices.Clone(networkCreates), "CreateService") {
		p.wantMade(action, 1)
	}
	if fixture == "ecs" {
		p.wantEmptyPlan("terraform")
		return
	}
	for _, unit := range []string{"network", "platform", "scaling"} {
		p.mustRun("terragrunt", "run", "--working-dir", "live/prod/"+unit, "--", "plan", "-input=false", "-detailed-exitcode")
	}
}

func TestKillOnAWSAdoptsOnlyWhatIsAsPlanned(t *testing.T) {
	p := newNetworkProject(t)
	const group = `
resource "aws_cloudwatch_log_group" "%s" {
  name = "%[1]s"
  tags = { Team = "%s" }
}`
	p.write("theirs/main.tf", `provider "aws" { region = "`+p.region+`" }`+fmt.Sprintf(group, "taken", "billing"))
	p.mustRun("terraform", "-chdir=theirs", "init")
	p.mustRun("terraform", "-chdir=theirs", "apply", "-auto-approve")
	p.remove("theirs")
	p.write("infra/more.tf", fmt.Sprintf(group, "taken", "app")+fmt.Sprintf(group, "own", "app")+`
resource "aws_subnet" "public" {
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.0.2.0/24"
  map_public_ip_on_launch = true
}
resource "aws_lb_target_group" "app" {
  name                 = "app"
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = aws_vpc.main.id
  deregistration_delay = 5
}`)
	var releases []func()
	hits := map[string]<-chan struct{}{}
	hold := func(address string) func(<-chan struct{}, func()) {
		return func(hit <-chan struct{}, release func()) { hits[address], releases = hit, append(releases, release) }
	}
	hold("aws_cloudwatch_log_group.taken")(p.account.Hold("CreateLogGroup", "taken"))
	hold("aws_cloudwatch_log_group.own")(p.account.HoldAfter("CreateLogGroup", "own"))
	hold("aws_subnet.public")(p.account.HoldAfter("CreateSubnet", "10.0.2.0"))
	hold("aws_lb_target_group.app")(p.account.HoldAfter("CreateTargetGroup"))
	run := p.start("--yes", "--json")
	for address, hit := range hits {
		run.awaitHit(hit)
		run.awaitOutput(address + ": Creating")
	}
	run.crash()
	for _, release := range releases {
		release()
	}

	failure := p.up(2).wantFailure("created-in-doubt")
	wantContains(t, failure.Summary, "aws_cloudwatch_log_group.taken", "differs from the plan in tags,")
	p.up(0, "--import", "aws_cloudwatch_log_group.taken=taken")
	p.wantMade("CreateSubnet", 2)
	p.wantMade("CreateTargetGroup", 1)
}
