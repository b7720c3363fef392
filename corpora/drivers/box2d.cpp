#include "Box2D/Box2D.h"
#include "sample.h"

int main() {
  b2World world({0, -10});
  b2BodyDef place;
  b2ChainShape bowl;
  const b2Vec2 rim[] = {{-20, 60}, {-12, 0}, {12, 0}, {20, 60}};
  bowl.CreateChain(rim, 4);
  b2Body *last = world.CreateBody(&place);
  last->CreateFixture(&bowl, 0);

  b2PolygonShape box;
  b2CircleShape ball;
  box.SetAsBox(0.5f, 0.4f);
  ball.m_radius = 0.45f;
  place.type = b2_dynamicBody;
  for (int i = 0; i < 400; i++) {
    place.position.Set(i % 16 * 1.3f - 10 + next_random() % 16 / 100.0f, 2 + i / 16 * 1.2f);
    b2Body *body = world.CreateBody(&place);
    body->CreateFixture(i % 3 ? (b2Shape *)&box : &ball, 1);
    if (i % 16 == 5) {
      b2RevoluteJointDef hinge;
      hinge.Initialize(last, body, place.position);
      world.CreateJoint(&hinge);
    }
    last = body;
  }
  for (int step = 0; step < 400; step++) world.Step(1 / 60.0f, 8, 3);

  unsigned sum = 0;
  for (b2Body *body = world.GetBodyList(); body; body = body->GetNext())
    sum = sum * 31 + checksum(&body->GetTransform(), sizeof(b2Transform));
  printf("%d %x\n", world.GetContactCount(), sum);
}
